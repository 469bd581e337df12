"""Every layer's error, as a table beside a plot."""
