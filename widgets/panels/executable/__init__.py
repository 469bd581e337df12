"""The Executable panel: the inside of an op that is compiled for the Edge TPU."""
