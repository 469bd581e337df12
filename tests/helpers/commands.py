"""Running `ruyi` in this process, as a shell would."""

import contextlib
import io
import json
import shutil
from dataclasses import dataclass

from ruyi.app import main
from tests.helpers.corpus import ROOT


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in {0, 1}, self.err
        return json.loads(self.out)


def ruyi(*arguments):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code or 0
    return Result(status, out.getvalue(), err.getvalue())


def copy_sample(name, folder):
    """A sample project in a place where it may be built."""
    ignored = shutil.ignore_patterns("build", "__pycache__")
    return shutil.copytree(ROOT / "projects" / name, folder / name, ignore=ignored)
