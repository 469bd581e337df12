"""The Overview: how bad it is over all samples, what to do next, and the candidates side by side."""
