"""Layers that leave the accelerator."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ruyi.engine.analysis.diagnosis import pictures
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.shared import problem_findings
from ruyi.engine.formats.edgetpu import compiled_of, device_nodes
from ruyi.engine.graph.cost import node_macs
from ruyi.engine.support.phrases import phrase

CAUSE = phrase("cpu-fallback")
_EXPLANATION = phrase(
    "These layers give the right values, but on the CPU, which is slower and needs copies to and fro."
)


def find(case: Case) -> Iterator[Finding]:
    return (_with_census(case, finding) for finding in problem_findings(case, CAUSE, _EXPLANATION))


def _with_census(case: Case, finding: Finding) -> Finding:
    """Only a model that is compiled for the Edge TPU says for certain which ops are left."""
    if (compiled := compiled_of(case.model)) is None:
        return finding
    graph, on_device = case.graph, device_nodes(compiled, case.model)
    left = [index for index, node in enumerate(graph.nodes) if index not in on_device and not graph.is_constant(node)]
    census = dict(Counter(graph.nodes[index].op for index in left).most_common())
    numbers = {"cpu_ops": len(left), "cpu_macs": sum(node_macs(graph, graph.nodes[index]) for index in left)}
    return replace(
        finding,
        evidence=replace(finding.evidence, numbers=numbers),
        picture=pictures.bars(phrase("Ops on the CPU"), list(census.values()), labels=list(census)),
        others=tuple(place for place in dict.fromkeys(map(case.place_of_node, left)) if place != finding.place),
    )
