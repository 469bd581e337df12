"""What Qt and OpenCV need of a Linux system. `dev.py` reads this before anything is installed."""

import ctypes.util

# Library -> its Debian and Ubuntu package. Qt and OpenCV load the first group even without a screen.
BASE_LIBRARIES = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "glib-2.0": "libglib2.0-0",
    "dbus-1": "libdbus-1-3",
    "fontconfig": "libfontconfig1",
    "xkbcommon": "libxkbcommon0",
}
SCREEN_LIBRARIES = {
    "xkbcommon-x11": "libxkbcommon-x11-0",
    "X11-xcb": "libx11-xcb1",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-image": "libxcb-image0",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-randr": "libxcb-randr0",
    "xcb-render-util": "libxcb-render-util0",
    "xcb-shape": "libxcb-shape0",
    "xcb-sync": "libxcb-sync1",
    "xcb-xfixes": "libxcb-xfixes0",
    "xcb-xkb": "libxcb-xkb1",
}


def missing_packages(*, on_screen: bool) -> list[str]:
    libraries = BASE_LIBRARIES | (SCREEN_LIBRARIES if on_screen else {})
    return [package for library, package in libraries.items() if ctypes.util.find_library(library) is None]
