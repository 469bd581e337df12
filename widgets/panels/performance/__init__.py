"""What a model's layers cost, and estimates of its speed on an NNIE chip."""
