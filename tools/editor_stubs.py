"""Stubs through which an editor follows `ruyi.engine.x` to `engine/x.py`. `dev.py` writes them.

The top folders become `ruyi.*` through an import hook, which no editor runs. Each stub hands on the names of the file
that it stands for, so it goes out of date only when a file is added or moved, or the public API grows.
"""

import shutil
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAPPED = ("engine", "widgets", "resources", "projects")


def write_stubs(root: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for path in (path.relative_to(root) for top in MAPPED for path in (root / top).rglob("*.py")):
        module = path.with_suffix("").parts
        if all(map(str.isidentifier, module)):
            stub = folder / path.with_suffix(".pyi")
            stub.parent.mkdir(parents=True, exist_ok=True)
            stub.write_text(f"from {'.'.join(module).removesuffix('.__init__')} import *\n", encoding="utf-8")
    shutil.copyfile(root / "ruyi" / "__init__.py", folder / "__init__.pyi")
    (folder / "py.typed").write_text("partial\n", encoding="utf-8")  # The rest of `ruyi` is read from the checkout.


if __name__ == "__main__":
    write_stubs(ROOT, Path(sysconfig.get_path("purelib")) / "ruyi-stubs")
