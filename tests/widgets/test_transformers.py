import numpy as np
import pytest

from ruyi.widgets.panels.blob.panel import BlobPanel
from ruyi.widgets.panels.comparison.panel import ComparisonPanel
from tests.helpers import transformer
from tests.helpers.onnx_models import run_onnxruntime
from tests.helpers.window import cell_texts, drop, settle


@pytest.fixture
def encoder(window, tmp_path):
    source = transformer.encoder(tmp_path / "float.onnx")
    np.savez(tmp_path / "sentences.npz", **transformer.sentences())
    drop(window, source, transformer.dynamic(source, tmp_path / "int8.onnx"), tmp_path / "sentences.npz")
    return window


def show(window, panel):
    window.bench.show_panel(panel)
    settle(window)


def choose(window, title):
    window.bench.store.select(next(card.layer for card in window.bench.state.diagram.cards if card.title == title))
    settle(window)


def test_spelled_out_layers_and_blocks_fold_in_the_graph_and_the_table(encoder):
    bench = encoder.bench
    show(encoder, "graph")
    show(encoder, "comparison")
    table = encoder.findChild(ComparisonPanel).table

    def titles():
        return [card.title for card in bench.state.diagram.cards]

    assert {"LayerNorm", "Attention", "GELU"} <= set(titles()) and "Erf" not in titles()
    assert "Erf:gelu.erf" not in cell_texts(table, 1)
    choose(encoder, "GELU")
    bench.actions["graph.expand"].trigger()
    settle(encoder)
    assert "Erf" in titles() and "Erf:gelu.erf" in cell_texts(table, 1)

    assert "MatMul:q.product_quant" in cell_texts(table, 1)
    bench.actions["view.reference-names"].trigger()
    assert "MatMul:q.product" in cell_texts(table, 1)

    bench.actions["graph.blocks"].trigger()
    settle(encoder)
    assert [card.title for card in bench.state.diagram.cards if card.group] == ["LayerNorm", "Attention", "MLP"]


def test_attention_by_head_and_outliers_by_token(encoder, tmp_path):
    show(encoder, "blob")
    panel = encoder.findChild(BlobPanel)
    choose(encoder, "Attention")
    assert panel.tabs.currentWidget() is panel.attention
    feeds = {name: values[0] for name, values in transformer.sentences().items()}
    for side, name in (("reference", "float.onnx"), ("candidate", "int8.onnx")):
        expected = run_onnxruntime(tmp_path / name, feeds)["weights"][:, :, :7, :7].transpose(0, 2, 3, 1)
        np.testing.assert_allclose(panel.attention.maps.mosaic.pair.values[side], expected, atol=1e-4)

    choose(encoder, "LayerNorm")
    assert not panel.tabs.isTabVisible(panel.tabs.indexOf(panel.attention))
    panel.tabs.setCurrentWidget(panel.outliers)
    settle(encoder)
    assert [cell_texts(panel.outliers.table, column)[0] for column in (0, 1)] == [str(transformer.OUTLIER), "0"]
