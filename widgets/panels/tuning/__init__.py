"""The search for a better quantization."""
