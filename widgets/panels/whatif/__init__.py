"""What-if and tuning: the two ways of changing the candidate."""
