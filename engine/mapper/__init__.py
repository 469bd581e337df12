"""Passes from Model to Model that end in a quantized, deployable file."""
