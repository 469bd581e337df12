"""What exists before the Results panel does: opening a file of boxes."""

from collections.abc import Sequence
from pathlib import Path

from ruyi.engine.views.detections.box_results import holds_boxes, holds_pictures, holds_samples
from ruyi.widgets.file_dialogs import ask_file, ask_folder, starting_folder
from ruyi.widgets.parts.text import translate
from ruyi.widgets.services.actions import Command
from ruyi.widgets.workbench import Workbench

OPEN_BOXES, OPEN_BOX_FOLDER = "boxes.open", "boxes.open-folder"


def set_up(bench: Workbench) -> None:
    def open_boxes(path: Path, pictures: Sequence[Path] = ()) -> None:
        from ruyi.widgets.panels.detections.view_model import BoxViewModel

        bench.service(BoxViewModel).open_file(path, pictures)

    def accepts(path: Path) -> bool:
        """Beside a model, a folder with samples in it is its new input."""
        return not (bench.state.session and path.is_dir() and holds_samples(path)) and holds_boxes(path)

    def open_together(paths: Sequence[Path]) -> bool:
        pictures = [path for path in paths if holds_pictures(path)]
        rest = [path for path in paths if path not in pictures]
        if taken := len(rest) == 1 and holds_boxes(rest[0]):
            open_boxes(rest[0], pictures)
        return taken

    def choose_file() -> None:
        title, kinds = translate("Detections", "Open Boxes"), translate("Detections", "Boxes (*.json *.xml *.txt)")
        chosen = ask_file(bench.window, title, starting_folder(bench.state), kinds)
        if chosen:
            open_boxes(chosen)

    def choose_folder() -> None:
        title = translate("Detections", "Open a Folder of Boxes")
        if chosen := ask_folder(bench.window, title, starting_folder(bench.state)):
            open_boxes(chosen)

    bench.controller.add_opener(accepts, open_boxes)
    bench.controller.open_together = open_together
    bench.actions.add(
        Command(OPEN_BOXES, translate("Detections", "Open Bo&xes…"), choose_file, "tools/boxes", icon="vector-square"),
        Command(OPEN_BOX_FOLDER, translate("Detections", "Open a Folder of Boxes…"), choose_folder, "tools/boxes"),
    )
