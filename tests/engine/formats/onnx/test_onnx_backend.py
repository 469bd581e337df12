from ruyi.engine.formats.onnx.control_flow import CONTROL_FLOW
from ruyi.engine.ops.builtin.onnx.table import ONNX_OPS
from tests.helpers.onnx_backend import cases, verdict

# Their expected values come from slow loops. Other tests hold these pools against onnxruntime.
SLOW = {"maxpool", "lppool"}


def test_onnxs_own_cases_are_right_or_refused(tmp_path):
    chosen = [case for case in cases(without=SLOW) if "_expanded" not in case.name]
    verdicts = {case.name: verdict(case, tmp_path) for case in chosen}
    assert [name for name, found in verdicts.items() if found == "wrong"] == []
    right = [case for case in chosen if verdicts[case.name] == "right"]
    assert len(right) >= 1150
    covered = {node.op_type for case in right for node in case.model.graph.node}
    standard = {op for op in (*ONNX_OPS, *CONTROL_FLOW) if "." not in op}
    assert standard - covered == {"LpPool", "MaxPool"}
