"""Getting into a project and back through its past: the welcome page, the wizard, the settings, the history."""
