"""Ruyi in the applications menu of a Linux desktop."""

import re
import sys
from pathlib import Path

from ruyi.engine.support.files import write_bytes, write_text
from ruyi.engine.support.shipped import resource

DESKTOP_NAME = "ruyi"


def install_desktop_entry() -> Path:
    """For this user, and this very installation."""
    import platformdirs

    data = platformdirs.user_data_path()
    icon = data / "icons" / "hicolor" / "scalable" / "apps" / f"{DESKTOP_NAME}.svg"
    write_bytes(icon, resource("icons", "ruyi.svg").read_bytes())
    lines = [
        "[Desktop Entry]",
        "Type=Application",
        "Name=Ruyi",
        "Comment=Debug quantized neural networks",
        "Comment[zh_CN]=调试量化神经网络",
        f"Exec={_quoted(sys.executable)} -m ruyi open %F",
        f"Icon={DESKTOP_NAME}",
        "Terminal=false",
        "Categories=Development;IDE;Debugger;",
        "StartupWMClass=Ruyi",
    ]
    entry = data / "applications" / f"{DESKTOP_NAME}.desktop"
    write_text(entry, "\n".join(lines) + "\n")
    return entry


def _quoted(argument: str) -> str:
    """The specification escapes twice: once inside the quotes, and once for the file's strings."""
    inner = re.sub(r'(["`$\\])', r"\\\1", argument)
    return '"' + inner.replace("\\", "\\\\").replace("%", "%%") + '"'
