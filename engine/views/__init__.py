"""The state that panels follow, and what they show of a graph, a blob or a sample."""
