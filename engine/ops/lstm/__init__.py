"""One time step of an LSTM, in each arithmetic that a runtime has for it."""
