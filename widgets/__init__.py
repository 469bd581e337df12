"""The window and its panels. Qt only: model logic lives in the engine."""
