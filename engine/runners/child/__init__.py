"""What runs in a real runtime's own process. Only this package may import the runtimes, and only inside functions."""
