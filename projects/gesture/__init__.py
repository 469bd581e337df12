"""A sample project: gestures from an accelerometer, for TFLite Micro."""
