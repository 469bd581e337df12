"""Both models' boxes on the sample."""
