"""Strict mypy on the source. mypy cannot see that the top folders install as `ruyi.*`, so this tells it.

With paths as arguments, reports only on files under them.
"""

import sys
from pathlib import Path

from mypy import build, main
from mypy.errors import CompileError

from tools.editor_stubs import MAPPED

UNMAPPED = ("ruyi", "tools", "benchmarks", "dev.py")


def errors() -> list[str]:
    roots = [root for root in (*UNMAPPED, *MAPPED) if root.endswith(".py") or any(Path(root).rglob("*.py"))]
    sources, options = main.process_options(roots)
    for source in sources:
        if source.module.partition(".")[0] in MAPPED:
            source.module = f"ruyi.{source.module}"
    try:
        return list(build.build(sources, options).errors)
    except CompileError as error:
        sys.exit("\n".join(error.messages))


if __name__ == "__main__":
    wanted = tuple(str(Path(path)) for path in sys.argv[1:]) or ("",)
    found = [error for error in errors() if error.startswith(wanted)]
    print("\n".join(found) or "Types are sound.")
    sys.exit(bool(found))
