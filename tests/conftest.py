import os

# Set QT_QPA_PLATFORM=xcb to watch the window tests on a screen.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
