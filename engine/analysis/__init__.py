"""What models and their traces say about each other. Nothing here knows of a project."""
