"""From output tensors to boxes on the original image."""
