"""A road-sign detector and the scripts that made it."""
