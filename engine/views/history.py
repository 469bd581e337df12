"""A project's earlier runs, for the History panel."""

from ruyi.engine.session.history import (
    History,
    LayerChange,
    PastRun,
    delete_run,
    history_folder,
    layer_changes,
    name_run,
    read_history,
    record_run,
    setting_changes,
)

__all__ = [
    "History", "LayerChange", "PastRun", "delete_run", "history_folder", "layer_changes", "name_run", "read_history",
    "record_run", "setting_changes",
]  # fmt: skip
