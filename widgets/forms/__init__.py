"""A project's form, as the wizard for a new project and as the dialog of its settings."""
