"""The project file and the state that panels follow."""
