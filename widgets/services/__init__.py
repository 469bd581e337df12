"""What the workbench gives a panel: threads, commands, the run's controller, the project's memory."""
