"""Keeps tests away from the user's own list of trusted projects, and from their drafts of labels."""


def redirect_user_folders(monkeypatch, folder):
    monkeypatch.setattr("platformdirs.user_config_path", lambda *_, **__: folder / "config")
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: folder / "state")
