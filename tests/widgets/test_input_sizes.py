import numpy as np
from PIL import Image

from ruyi.widgets.forms.input_sizes import InputSizesDialog
from ruyi.widgets.shell.banner import Banner
from tests.helpers.onnx_models import open_picture_model
from tests.helpers.window import drop, settle


def test_the_window_asks_for_sizes_only_while_nothing_tells_them(window, tmp_path):
    bench, banner = window.bench, window.findChild(Banner)
    drop(window, open_picture_model(tmp_path / "net.onnx"))
    assert "needs its input sizes" in banner.text and "height x width" in banner.text
    banner.button.click()
    dialog = window.findChild(InputSizesDialog)
    assert [box.isEnabled() for box in dialog.boxes["x"]] == [True, False, True, True]
    dialog.boxes["x"][2].setValue(12)
    dialog.boxes["x"][3].setValue(20)
    dialog.ok.click()
    settle(window)
    assert bench.state.model.inputs[0].source_shape == (1, 3, 12, 20)
    assert "needs its input sizes" not in banner.text

    Image.fromarray(np.zeros((16, 40, 3), np.uint8)).save(tmp_path / "line.png")
    Image.fromarray(np.zeros((16, 70, 3), np.uint8)).save(tmp_path / "long.png")
    drop(window, tmp_path / "line.png", tmp_path / "long.png")
    assert bench.state.model.inputs[0].source_shape == (1, 3, 12, 20)
    bench.actions["file.input-sizes"].trigger()
    window.findChildren(InputSizesDialog)[-1].automatic.click()
    settle(window)
    assert bench.state.model.inputs[0].source_shape == (1, 3, 16, 40)
    assert "needs its input sizes" not in banner.text
    bench.store.update(sample=1)
    bench.controller.run()
    settle(window)
    assert bench.state.source_shape(bench.state.model.graph.inputs[0]) == (1, 3, 16, 70)
