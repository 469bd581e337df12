"""What the Results panel shows: scenes, the trace of a box, and ground truth being drawn."""
