"""What two traces say about each other."""
