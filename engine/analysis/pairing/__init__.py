"""Which tensors, layers and weights of two models stand for each other."""
