"""Prepare and invoke for each op, and the resolver that finds them."""
