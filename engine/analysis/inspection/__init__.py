"""Looking into one model: a value's arithmetic, a layer cut out, time and memory."""
