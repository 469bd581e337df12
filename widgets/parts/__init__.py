"""What panels are drawn with. Nothing here knows of the workbench."""
