"""Data files: targets, decoder presets, themes and templates."""
