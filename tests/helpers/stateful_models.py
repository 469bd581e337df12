"""Small models that call subgraphs or remember earlier runs."""

import numpy as np

from ruyi.engine.graph import GraphBuilder, Model


def handle(builder, name):
    found = builder.tensor(f"{name} handle", (), np.int32, storage="RESOURCE")
    builder.node("VAR_HANDLE", [], [found], container="", shared_name=name)
    return found


def running_total(start=10):
    """Gives the square of `start` plus all the inputs so far."""
    first = GraphBuilder()
    first.node("ASSIGN_VARIABLE", [handle(first, "total"), first.constant("start", np.full(3, start, np.float32))], [])
    main = GraphBuilder()
    x = main.input("x", (3,))
    before, after, square = (main.tensor(name, (3,)) for name in ("before", "after", "square"))
    main.node("CALL_ONCE", [], [], init_subgraph_index=1)
    total = handle(main, "total")
    main.node("READ_VARIABLE", [total], [before])
    main.node("ADD", [before, x], [after])
    main.node("ASSIGN_VARIABLE", [total, after], [])
    main.node("SQUARE", [after], [square])
    return Model((main.build([square]), first.build([], "first")), "tflite")
