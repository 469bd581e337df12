"""Why the candidate departs, and what each layer costs the result."""
