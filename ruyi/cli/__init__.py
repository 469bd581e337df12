"""One module for each command. Each turns flags into a Project, calls the engine, and prints."""
