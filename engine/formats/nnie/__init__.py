"""The files of HiSilicon's NNIE tools: configurations, dumps, graphs and compiled models."""
