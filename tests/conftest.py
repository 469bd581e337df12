import os

import pytest

# Set QT_QPA_PLATFORM=xcb to watch the window tests on a screen.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def private_settings(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own settings, on any system. Child processes get the variables."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("config", "data", "state"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(home / kind))
        monkeypatch.setattr(f"platformdirs.user_{kind}_path", lambda *_, folder=home / kind / "ruyi", **__: folder)
