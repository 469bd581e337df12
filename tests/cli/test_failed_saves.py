"""A full disk, a refusal or a kill during a command's save loses nothing that was there before."""

import errno
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from ruyi.engine.formats.tflite import write_tflite
from tests.helpers.commands import ruyi
from tests.helpers.edgetpu import compiled_model
from tests.helpers.tiny import noise_for, two_branch_net

SAVES = {
    "map": "map net.tflite --calibration x.npy -o out/net.tflite",
    "map-nnie": "map net.tflite --calibration x.npy --target hi3559a -o out/net.rwk",
    "dump": "run net.tflite --input x.npy --dump out",
    "dump-nnie": "run net.tflite --input x.npy --dump out --dump-format nnie",
    "c-array": "export c-array net.tflite -o out/net.cc",
    "resolver": "export resolver net.tflite -o out/ops.h",
    "plan": "export plan net.tflite -o out/planned.tflite",
    "csv": "compare net.tflite net.tflite --input x.npy --report out/report.csv",
    "html": "compare net.tflite net.tflite --input x.npy --report out/report.html",
    "edgetpu": "edgetpu compiled.tflite --export out",
}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_sources(seed):
    model = two_branch_net(seed)
    write_tflite(model, Path("net.tflite"))
    np.save("x.npy", noise_for(model, seed))
    write_tflite(compiled_model(), Path("compiled.tflite"))


@pytest.fixture(params=SAVES)
def save(request, tmp_path, monkeypatch):
    """A command that has written to `out` once, and whose sources have changed since."""
    monkeypatch.chdir(tmp_path)
    write_sources(0)
    words = SAVES[request.param].split()
    assert ruyi(*words).status == 0
    write_sources(1)
    return words


@contextmanager
def room_for(size):
    """The system itself then refuses longer files, part of the way through."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def assert_refused(result, before):
    assert result.status == 2 and "out" in result.err and "cannot be written" in result.err, result.err
    assert "None" not in result.err
    assert contents(Path("out")) == before
    assert {path.name for path in Path("out").iterdir()} == before.keys()


def test_a_full_disk(save):
    before = contents(Path("out"))
    with room_for(max(map(len, before.values())) // 2):
        result = ruyi(*save)
    assert_refused(result, before)


def test_a_read_only_folder(save, monkeypatch):
    """Mocked, because permissions do not bind an administrator."""

    def refusing(method):
        def call(path, *arguments, **options):
            reading = method is opener and not set("".join(arguments[:1]) or options.get("mode", "")) & set("wxa")
            if Path("out").resolve() in path.resolve().parents and not reading:
                raise OSError(errno.EROFS, os.strerror(errno.EROFS))
            return method(path, *arguments, **options)

        return call

    before, opener = contents(Path("out")), Path.open
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refusing(opener))
        patch.setattr(Path, "mkdir", refusing(Path.mkdir))
        result = ruyi(*save)
    assert_refused(result, before)


def test_a_kill_at_any_moment(save, monkeypatch):
    """Files change only by being renamed, so the folder as it is at each rename is all that a kill can leave."""
    before, moments, replace = contents(Path("out")), [], Path.replace

    def watched(source, destination):
        moments.append(contents(Path("out")))
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", watched)
    assert ruyi(*save).status == 0
    after = contents(Path("out"))
    assert moments and moments[0].items() >= before.items() and after.keys() == before.keys()
    for left in moments:
        assert all(left[name] in {before[name], after[name]} for name in left.keys() & before.keys())
        if "--dump" in save:
            assert set(before.values()) <= set(left.values())
            from_earlier_run = {left[name] == before[name] for name in before if name in left and "json" not in name}
            assert len(from_earlier_run) <= 1
        else:
            assert left.keys() >= before.keys()


def test_a_dump_whose_file_another_program_holds_open_is_put_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sources(0)
    ruyi(*SAVES["dump"].split())
    before, replace = contents(Path("out")), Path.replace
    held = Path("out") / sorted(name for name in before if name.endswith(".npy"))[-1]

    def as_windows_does(source, destination):
        if held in {source, destination}:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, destination)

    write_sources(1)
    monkeypatch.setattr(Path, "replace", as_windows_does)
    assert_refused(ruyi(*SAVES["dump"].split()), before)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and links in the file system")
def test_a_save_never_replaces_a_pipe_or_a_link(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sources(0)
    os.mkfifo("pipe.h")
    assert "a device or a pipe" in ruyi("export", "resolver", "net.tflite", "-o", "pipe.h").err
    assert Path("pipe.h").is_fifo()
    Path("link.h").symlink_to(shutil.copy("x.npy", "real.h"))
    assert ruyi("export", "resolver", "net.tflite", "-o", "link.h").status == 0
    assert Path("link.h").is_symlink() and b"OpResolver" in Path("real.h").read_bytes()
