"""The projects that come with Ruyi."""

import shutil
import tempfile
from importlib import resources
from pathlib import Path

from ruyi.engine.project import BUILD_FOLDER, PROJECT_FILE
from ruyi.engine.support.errors import RuyiError

_BORROWS_FROM = {"signs-broken": "signs"}


def installed_sample(name: str) -> Path:
    return Path(str(resources.files("ruyi.projects") / name))


def writable_sample(name: str) -> Path:
    """The user's own copy, made the first time. The installed one may be read-only, and an upgrade replaces it."""
    import platformdirs

    if name in _BORROWS_FROM:
        writable_sample(_BORROWS_FROM[name])
    copy = platformdirs.user_data_path("ruyi", appauthor=False) / "samples" / name
    if (copy / PROJECT_FILE).is_file():
        return copy
    source = installed_sample(name)
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=copy.parent) as scratch:
            draft = Path(scratch) / name
            for file in source.rglob("*"):
                inner = file.relative_to(source)
                if file.is_file() and not {BUILD_FOLDER, "__pycache__"} & set(inner.parts):
                    (draft / inner).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, draft / inner)  # Without its permissions, which may be read-only.
            draft.rename(copy)
    except OSError as error:
        hint = "Check the folder's permissions and free space, or delete what is left of an earlier copy."
        raise RuyiError(f"the sample cannot be copied here ({error.strerror})", hint, copy) from None
    return copy
