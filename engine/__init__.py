"""Everything that is not a window: models, kernels, mapper and analysis. Imports no Qt."""
