"""What the API's functions return: as attributes, as the commands' JSON, and as text for a terminal or a notebook."""
