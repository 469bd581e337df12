"""A board program on the simulator, its forward calls, and the exports and logs of a real board."""
