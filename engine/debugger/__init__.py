"""The debugger as a library: the window and the commands are its clients."""
