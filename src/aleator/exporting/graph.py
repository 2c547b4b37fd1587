"""Writing an ONNX graph as arithmetic on its values, all in double precision."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper


class Graph:
    """The nodes so far. No name that it makes up starts like one of those `taken`."""

    def __init__(self, taken: list[str]) -> None:
        self.nodes: list[NodeProto] = []
        self._prefix = "step"
        while any(name.startswith(self._prefix) for name in taken):
            self._prefix += "_"

    def add(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> "Value":
        """An input that is no `Value` is a constant. Integers stay so only in an array."""
        names = [self._value(each).name for each in inputs]
        name = name or f"{self._prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return Value(self, name)

    def _value(self, given: Any) -> "Value":
        if isinstance(given, Value):
            return given
        is_index = isinstance(given, np.ndarray) and given.dtype.kind == "i"
        array = np.asarray(given, np.int64 if is_index else np.float64)
        return self.add("Constant", value=numpy_helper.from_array(array))


@dataclass(frozen=True, eq=False)
class Value:
    graph: Graph
    name: str

    def then(self, operator: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.add(operator, self, *others, **attributes)

    def __add__(self, other: Any) -> "Value":
        return self.then("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.then("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.then("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.then("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.then("MatMul", other)

    def __neg__(self) -> "Value":
        return self.then("Neg")

    def __lt__(self, other: Any) -> "Value":
        return self.then("Less", other)

    def __gt__(self, other: Any) -> "Value":
        return self.then("Greater", other)

    def columns(self, *positions: int) -> "Value":
        return self.then("Gather", np.array(positions), axis=1)

    def beside(self, *others: Self) -> "Value":
        return self.then("Concat", *others, axis=1)

    def with_axis(self, axis: int) -> "Value":
        return self.then("Unsqueeze", np.array([axis]))

    def reduced(self, how: str, keep: bool = True) -> "Value":
        """Along the last axis, by "Sum", "Min" or "Max"."""
        return self.then(f"Reduce{how}", np.array([-1]), keepdims=int(keep))

    def where(self, if_true: Any, if_false: Any) -> "Value":
        return self.then("Where", if_true, if_false)

    def clip(self, low: Any, high: Any) -> "Value":
        return self.then("Max", low).then("Min", high)

    def exp(self) -> "Value":
        return self.then("Exp")

    def log(self) -> "Value":
        return self.then("Log")

    def sinh(self) -> "Value":
        """Runtimes have their own only for single precision, as with the error function."""
        return (self.exp() - (-self).exp()) / 2

    def asinh(self) -> "Value":
        return (self.then("Abs") + (self * self + 1).then("Sqrt")).log() * self.then("Sign")

    def reshaped(self, *shape: int) -> "Value":
        return self.then("Reshape", np.array(shape))

    def normal_cdf(self) -> "Value":
        single = (self / 2**0.5).clip(-10, 10).then("Cast", to=TensorProto.FLOAT)
        return (single.then("Erf").then("Cast", to=TensorProto.DOUBLE) + 1) / 2
