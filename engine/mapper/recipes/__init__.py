"""Recipes: the precisions and ranges of a quantized model, as settings for another tool's quantizer."""
