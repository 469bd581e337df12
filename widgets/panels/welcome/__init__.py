"""Getting into a project and back through its past: the welcome page and the history."""
