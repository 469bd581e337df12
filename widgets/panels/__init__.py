"""One file or folder for each panel. `table.py` lists them."""
