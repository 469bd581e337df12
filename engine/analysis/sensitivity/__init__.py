"""What each quantizer costs the result, and mending a finished model."""
