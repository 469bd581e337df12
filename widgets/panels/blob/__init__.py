"""The blob inspector: `panel` chooses the blobs, and each tab shows them its own way."""
