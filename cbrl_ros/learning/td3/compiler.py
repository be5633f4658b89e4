"""Operations as machine code for this processor, made by LLVM for their very shapes.

BLAS repacks its matrices at every call, which costs much when they are this small. All operations
run for one agent and then for the next, so its numbers stay in the cache, and its rounding does not
depend on the population.
"""

from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, c_int64, c_void_p
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import torch
from llvmlite import binding as llvm
from torch import Tensor

from cbrl_ros.learning.td3.assembly import Array, Code, Index, Vector

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
FEATURES = llvm.get_host_cpu_features()
LANES = 16 if FEATURES.get("avx512f") else 8 if FEATURES.get("avx") else 4
SUMS = 8  # vectors in a tile of a product; with fewer, the processor waits for each sum
ROW = 32  # integers for an operation: its function, and each tensor's address and agent stride


@dataclass(frozen=True)
class Operation:
    """outs ← formula(*operands), which is `torch.matmul` or works number by number.

    The first axis counts agents. A call runs it in torch, on any device.
    """

    formula: Callable[..., Any]
    operands: Sequence[Tensor]
    outs: Sequence[Tensor]

    def results(self, operands: Sequence[Any]) -> Any:
        results = self.formula(*operands)
        return results if isinstance(results, tuple) else (results,)

    def __call__(self) -> None:
        for out, result in zip(self.outs, self.results(self.operands), strict=True):
            out.copy_(result)


class Program:
    """Operations on the CPU, as one call. It keeps their tensors alive."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._operations, self._table = operations, np.zeros((len(operations), ROW), np.int64)
        for row, operation in zip(self._table, operations, strict=True):
            code, tensors = Code(), _broadcast(operation)
            arrays = [_array(code, place, tensor) for place, tensor in enumerate(tensors)]
            write = _write_product if operation.formula is torch.matmul else _write_formula
            write(code, operation, tensors[-1].shape[1:], arrays)
            entries = [number for t in tensors for number in (t.data_ptr(), t.stride(0))]
            row[: 1 + len(entries)] = _compiled(str(code))[0], *entries
        self._arguments = self._table.ctypes.data, len(operations[0].outs[0])
        self._run = CFUNCTYPE(None, c_void_p, c_int64)(_compiled(_driver(len(operations)))[0])

    def __call__(self) -> None:
        self._run(*self._arguments)


def _driver(operations: int) -> str:
    code = Code()

    def call(agent: Index, place: Index) -> None:
        row = code.let(f"getelementptr i64, ptr %row, i64 {place}")
        code.do(f"call void {code.entry(place, 'ptr')}(ptr {row}, i64 {agent})")

    code.loop(
        "%agent", 1, lambda agent: code.loop(operations * ROW, ROW, lambda at: call(agent, at))
    )
    return str(code)


@cache
def _compiled(text: str) -> tuple[int, object]:
    """The function's address, and the engine that owns it."""
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        llvm.get_host_cpu_name(), FEATURES.flatten(), jit=True
    )
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(text), machine)
    engine.finalize_object()
    return engine.get_function_address("run"), engine


def _broadcast(operation: Operation) -> list[Tensor]:
    """Machine code checks nothing, so whatever does not fit is refused here."""
    shape, tensors = operation.outs[0].shape, [*operation.operands, *operation.outs]
    if any(tensor.dtype != torch.float32 or not tensor.is_cpu for tensor in tensors):
        raise TypeError("only float32 on the CPU can be compiled")
    if operation.formula is torch.matmul:
        left, right, out = tensors
        return [
            left.expand(*shape[:-1], -1),
            right.expand(*shape[:-2], left.shape[-1], shape[-1]),
            out,
        ]
    tensors = [tensor.expand(shape) for tensor in tensors]
    return [t.mT for t in tensors] if len(shape) > 2 and shape[-1] == 1 else tensors


def _array(code: Code, place: int, tensor: Tensor) -> Array:
    start, stride = code.entry(1 + 2 * place, "ptr"), code.entry(2 + 2 * place, "i64")
    offset = code.let(f"mul i64 {stride}, %agent")
    address = code.let(f"getelementptr float, ptr {start}, i64 {offset}")
    return Array(code, address, tensor.stride()[1:])


def _each(code: Code, shape: Sequence[int], arrays: list[Array], body: Callable[..., Any]) -> None:
    """Calls `body` with the arrays' parts at each place along their first axes."""

    def inner(index: Index) -> None:
        parts = [a.at(index, *[0] * (len(a.strides) - 1)) for a in arrays]
        _each(code, shape[1:], [replace(a, strides=a.strides[1:]) for a in parts], body)

    code.loop(shape[0], 1, inner) if shape else body(*arrays)


def _write_formula(code: Code, op: Operation, shape: Sequence[int], arrays: list[Array]) -> None:
    def tile(start: Index, width: int, rows: Sequence[Array]) -> None:
        parts, count = [row.at(start) for row in rows], len(op.operands)
        results = op.results([part.load(width) for part in parts[:count]])
        for part, result in zip(parts[count:], results, strict=True):
            part.store(result)

    def line(*rows: Array) -> None:
        code.tiles(shape[-1], 2 * LANES, lambda start, width: tile(start, width, rows))

    _each(code, shape[:-1], arrays, line)


def _write_product(code: Code, op: Operation, shape: Sequence[int], arrays: list[Array]) -> None:
    """Tile by tile, with the vectors along whichever axis of the right factor is contiguous."""
    depth, (rows, columns) = op.operands[0].shape[-1], shape[-2:]
    if depth > 1 and arrays[0].strides[-1] == arrays[1].strides[-2] == 1:
        fill, height, width = _by_dot_products, SUMS // 4, 4
    else:
        fill, height = _by_rows, min(rows, SUMS // 2)
        width = LANES * (SUMS // height)

    def matrix(left: Array, right: Array, out: Array) -> None:
        def tile(row: Index, height: int, column: Index, width: int) -> None:
            parts = left.at(row, 0), right.at(column), out.at(row, column)
            fill(*parts, height, width, depth)

        code.tiles(columns, width, lambda *c: code.tiles(rows, height, lambda *r: tile(*r, *c)))

    _each(code, shape[:-2], arrays, matrix)


def _by_rows(left: Array, right: Array, out: Array, height: int, width: int, depth: int) -> None:
    code, widths = out.code, {at: min(LANES, width - at) for at in range(0, width, LANES)}
    places = list(product(range(height), widths))

    def add(k: Index, *sums: Vector) -> list[Vector]:
        a, b = replace(left.at(k), strides=[left.strides[0], 0]), right.at(k, 0)
        factors = [a.at(row, 0).load(LANES) for row in range(height)]
        line = {at: b.at(at).load(count).pick(range(LANES)) for at, count in widths.items()}
        return [total + factors[r] * line[at] for total, (r, at) in zip(sums, places, strict=True)]

    sums = code.loop(depth, 1, add, [code.constant(0, LANES)] * len(places))
    for total, (row, at) in zip(sums, places, strict=True):
        out.at(row, at).store(total.pick(range(widths[at])))


def _by_dot_products(
    left: Array, right: Array, out: Array, height: int, width: int, depth: int
) -> None:
    def add(k: Index, count: int, *sums: Vector) -> list[Vector]:
        a, b = left.at(k), right.at(k, 0)
        rows = [a.at(row, 0).load(count).pick(range(LANES)) for row in range(height)]
        columns = [b.at(at).load(count, axis=-2).pick(range(LANES)) for at in range(width)]
        return [total + x * y for total, (x, y) in zip(sums, product(columns, rows), strict=True)]

    sums = out.code.tiles(depth, LANES, add, [out.code.constant(0, LANES)] * height * width)
    for row in range(height):
        out.at(row, 0).store(_totals(sums[row::height]))


def _totals(vectors: Sequence[Vector]) -> Vector:
    """The sum over the lanes of each of up to four vectors."""
    even = [start + lane for start in range(0, LANES, 4) for lane in (0, 2, LANES, LANES + 2)]

    def pairs(a: Vector, b: Vector) -> Vector:
        return a.pick(even, b) + a.pick([lane + 1 for lane in even], b)

    a, b, c, d = ([*vectors] * 4)[:4]
    fours = pairs(pairs(a, b), pairs(c, d))
    parts = [fours.pick(range(start, start + len(vectors))) for start in range(0, LANES, 4)]
    return sum(parts[1:], parts[0])
