"""The Timeline panel: sound, and how two models move apart over a sequence."""
