"""The session: running samples, stepping, stopping, editing blobs, and earlier runs."""
