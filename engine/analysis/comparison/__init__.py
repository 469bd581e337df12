"""How far two runs or two models are apart, layer by layer."""
