"""Loading LLVM before a run needs it."""

from ruyi.engine.support.progress import Progress, no_progress


def warm_up(progress: Progress = no_progress) -> None:
    """Each routine is compiled when a layer first needs it."""
    from ruyi.engine.kernels.native.processor import processor

    processor()
