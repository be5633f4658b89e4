"""Writing LLVM's assembly language, with loops and with arithmetic on vectors of float32."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partialmethod
from typing import Any

import numpy as np

Index = str | int
TANH_TERMS, TANH_RANGE = 13, 9.0  # enough for the precision of float32


class Code:
    """The function `run(row, agent)`, where `row` points to 64-bit integers."""

    def __init__(self) -> None:
        self._lines, self._block = ["start:"], "start"
        self.declarations: dict[str, None] = {}

    def __str__(self) -> str:
        head = "define void @run(ptr %row, i64 %agent) nounwind {"
        return "\n".join([*self.declarations, head, *self._lines, "ret void }"])

    def do(self, instruction: str) -> None:
        self._lines.append(instruction)

    def let(self, instruction: str) -> str:
        name = f"%v{len(self._lines)}"
        self.do(f"{name} = {instruction}")
        return name

    def entry(self, place: Index, kind: str) -> str:
        return self.let(f"load {kind}, ptr {self.let(f'getelementptr i64, ptr %row, i64 {place}')}")

    def constant(self, value: float, width: int) -> "Vector":
        lane = f"float 0x{np.float64(np.float32(value)).view(np.uint64):016X}"
        return Vector(self, f"splat ({lane})", width)

    def loop(
        self, end: Index, step: int, body: Callable[..., Any], sums: Sequence["Vector"] = ()
    ) -> Sequence["Vector"]:
        """sums ← body(index, *sums), for each index in range(0, end, step)."""
        if end in (0, step):
            return (body(0, *sums) or ()) if end else sums
        before, head = self._block, f"loop{len(self._lines)}"
        self.do(f"br label %{head}\n{head}:")
        self._block, first = head, len(self._lines)
        index = self.let("phi i64")
        carried = [Vector(self, self.let(f"phi {part.kind}"), part.width) for part in sums]
        results = body(index, *carried) or ()
        following = self.let(f"add i64 {index}, {step}")
        changes = [(0, following), *((a.name, b.name) for a, b in zip(sums, results, strict=True))]
        for line, (start, then) in enumerate(changes, first):
            self._lines[line] += f" [{start}, %{before}], [{then}, %{self._block}]"
        done = self.let(f"icmp eq i64 {following}, {end}")
        self._block = f"after_{head}"
        self.do(f"br i1 {done}, label %{self._block}, label %{head}\n{self._block}:")
        return results

    def tiles(
        self, size: int, tile: int, body: Callable[..., Any], sums: Sequence["Vector"] = ()
    ) -> Sequence["Vector"]:
        """sums ← body(start, length, *sums), for whole tiles and then for the rest of `size`."""
        whole = size - size % tile
        sums = self.loop(whole, tile, lambda start, *sums: body(start, tile, *sums), sums)
        return body(whole, size - whole, *sums) if size > whole else sums


@dataclass(frozen=True)
class Vector:
    """It has the few methods of a torch tensor that the formulas use."""

    code: Code
    name: str
    width: int

    @property
    def kind(self) -> str:
        return f"<{self.width} x float>"

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    def _new(self, instruction: str) -> "Vector":
        return Vector(self.code, self.code.let(instruction), self.width)

    def _like(self, other: "Vector | float") -> "Vector":
        return other if isinstance(other, Vector) else self.code.constant(other, self.width)

    def _with(self, instruction: str, other: "Vector | float") -> Any:
        return self._new(f"{instruction} {self}, {self._like(other).name}")

    __add__ = __radd__ = partialmethod(_with, "fadd contract")
    __mul__ = __rmul__ = partialmethod(_with, "fmul contract")
    __sub__, __truediv__ = partialmethod(_with, "fsub contract"), partialmethod(_with, "fdiv")
    __gt__, __lt__ = partialmethod(_with, "fcmp ogt"), partialmethod(_with, "fcmp olt")

    def where(self, condition: "Vector", other: "Vector | float") -> "Vector":
        return self._new(
            f"select <{self.width} x i1> {condition.name}, {self}, {self._like(other)}"
        )

    def minimum(self, other: "Vector | float") -> "Vector":
        return self._like(other).where(self > other, self)

    def clamp(self, low: float, high: float | None = None) -> "Vector":
        raised = self._like(low).where(self < low, self)
        return raised if high is None else raised.minimum(high)

    def sqrt(self) -> "Vector":
        function = f"{self.kind} @llvm.sqrt.v{self.width}f32"
        self.code.declarations[f"declare {function}({self.kind})"] = None
        return self._new(f"call {function}({self})")

    def tanh(self) -> "Vector":
        """By Lambert's continued fraction, x / (1 + x² / (3 + x² / (5 + ...)))."""
        x = self.clamp(-TANH_RANGE, TANH_RANGE)
        square, above, below = x * x, self._like(2 * TANH_TERMS + 1), self._like(1)
        for odd in range(2 * TANH_TERMS - 1, 0, -2):
            above, below = odd * above + square * below, above
        return (x * below / above).clamp(-1, 1)

    def pick(self, lanes: Iterable[int], other: "Vector | float" = 0) -> "Vector":
        """The lanes past its own are those of `other`."""
        if lanes == range(self.width):
            return self
        mask = [f"i32 {min(lane, 2 * self.width - 1)}" for lane in lanes]
        picked = (
            f"shufflevector {self}, {self._like(other)}, <{len(mask)} x i32> <{','.join(mask)}>"
        )
        return Vector(self.code, self.code.let(picked), len(mask))


@dataclass(frozen=True)
class Array:
    code: Code
    address: str
    strides: Sequence[int]

    def at(self, *indices: Index) -> "Array":
        """The part that begins there. The indices are those of the last axes."""
        address = self.address
        for index, stride in zip(indices[::-1], self.strides[::-1], strict=False):
            if index and stride:
                address = self.code.let(
                    f"getelementptr [{stride} x float], ptr {address}, i64 {index}"
                )
        return Array(self.code, address, self.strides)

    def load(self, width: int, axis: int = -1) -> Vector:
        code, stride, vector = self.code, self.strides[axis], self.code.constant(0, width)
        if stride == 1:
            return Vector(code, code.let(f"load {vector.kind}, ptr {self.address}, align 4"), width)
        for lane in range(width if stride else 1):
            value = code.let(f"load float, ptr {self._lane(lane * stride)}")
            vector = Vector(
                code, code.let(f"insertelement {vector}, float {value}, i32 {lane}"), width
            )
        return vector if stride else vector.pick([0] * width)

    def store(self, vector: Vector) -> None:
        if self.strides[-1] == 1:
            return self.code.do(f"store {vector}, ptr {self.address}, align 4")
        for lane in range(vector.width):
            value = self.code.let(f"extractelement {vector}, i32 {lane}")
            self.code.do(f"store float {value}, ptr {self._lane(lane * self.strides[-1])}")

    def _lane(self, offset: int) -> str:
        return self.code.let(f"getelementptr float, ptr {self.address}, i64 {offset}")
