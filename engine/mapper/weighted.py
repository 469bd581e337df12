"""Where the ops that have weights and a bias keep them."""

from dataclasses import dataclass

from ruyi.engine.graph import OMITTED, Node


@dataclass(frozen=True)
class Slots:
    source: int
    weights: int
    bias: int
    channel_axis: int
    """The axis of the weights that runs over the output's channels."""

    def bias_of(self, node: Node) -> int:
        return node.inputs[self.bias] if self.bias < len(node.inputs) else OMITTED

    def inputs(self, node: Node, weights: int, bias: int) -> tuple[int, ...]:
        """The node's inputs with other weights and another bias."""
        inputs = [*node.inputs[: self.bias], bias]
        inputs[self.weights] = weights
        return tuple(inputs)

    def channel_shape(self, rank: int) -> tuple[int, ...]:
        """Makes one value for each channel broadcast against the weights."""
        return tuple(-1 if axis == self.channel_axis else 1 for axis in range(rank))


WEIGHTED = {
    "CONV_2D": Slots(0, 1, 2, 0),
    "DEPTHWISE_CONV_2D": Slots(0, 1, 2, 3),
    "FULLY_CONNECTED": Slots(0, 1, 2, 0),
    "TRANSPOSE_CONV": Slots(2, 1, 3, 0),
}
