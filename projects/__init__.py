"""Sample projects, each with the script that made its model."""
