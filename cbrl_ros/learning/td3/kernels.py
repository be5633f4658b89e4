"""Operations bound once to their tensors. A CPU runs them compiled, and a GPU in torch."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import Any

import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from torch import Tensor

from cbrl_ros.learning.td3.compiler import Operation, Program

Kernel = Callable[[], object]


def formula(function: Callable[..., Any], *operands: Tensor, out: Tensor | None = None) -> Kernel:
    """out ← function(*operands), number by number. With no `out`, the first operand changes."""
    return Operation(function, operands, [operands[0] if out is None else out])


def product(left: Tensor, right: Tensor, out: Tensor) -> Kernel:
    """out ← left @ right, over any leading axes."""
    return Operation(torch.matmul, [left, right], [out])


def joined(kernels: Iterable[Kernel]) -> Kernel:
    """One kernel that does what these do in turn."""
    parts: list[Kernel] = []
    for compiles, group in groupby(kernels, can_compile):
        run: list[Any] = [*group]
        parts += [Program(run)] if compiles else run
    return parts[0] if len(parts) == 1 else lambda: [part() for part in parts]


def can_compile(kernel: Kernel) -> bool:
    return isinstance(kernel, Operation) and kernel.outs[0].is_cpu


def quickest_view(tensor: Tensor) -> Any:
    """For indexing and arithmetic, which numpy and torch write alike."""
    return tensor.numpy() if tensor.is_cpu else tensor


def store_in_slot(ring: Tensor, axis: int, newest: Tensor) -> Callable[[int], None]:
    """A function that copies `newest`, of length 1 along `axis`, to a given place in `ring`."""
    slots, source = quickest_view(ring.movedim(axis, 0)), quickest_view(newest.select(axis, 0))

    def store(slot: int) -> None:
        slots[slot] = source

    return store


def gather_rows(source: Tensor, out: Tensor) -> Callable[[NDArray], object]:
    """A function that copies the given rows of `source` to `out`."""
    if isinstance(view := quickest_view(source), Tensor):
        return lambda rows: out.copy_(source[torch.from_numpy(rows)])
    return partial(view.take, axis=0, out=out.numpy(), mode="clip")  # which needs no buffer


@contextmanager
def one_core() -> Iterator[None]:
    """One thread and no denormal numbers, which is quickest for networks this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
