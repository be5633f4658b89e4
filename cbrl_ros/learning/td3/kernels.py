"""Operations bound once to their tensors, so that a training step only calls them in turn.

On the CPU, most run in numpy on the tensors' own memory. A call costs a third as much there, and
products are done agent by agent, so that rounding does not depend on the population.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

Kernel = Callable[[], object]
FEW_ROWS = 2
FEW_VALUES = 15_000  # past this, torch's quicker ReLU makes up for its slower call


def run(kernels: Iterable[Kernel]) -> None:
    for kernel in kernels:
        kernel()


def uses_numpy(tensor: Tensor) -> bool:
    return tensor.is_cpu


def quickest_view(tensor: Tensor) -> Any:
    """For indexing and arithmetic, which numpy and torch write alike."""
    return tensor.numpy() if uses_numpy(tensor) else tensor


def elementwise(name: str, *operands: Tensor, out: Tensor) -> Kernel:
    """The function that numpy and torch both call `name`."""
    if uses_numpy(out):
        return partial(getattr(np, name), *(part.numpy() for part in operands), out=out.numpy())
    return partial(getattr(torch, name), *operands, out=out)


def works(private_call: Kernel) -> bool:
    """Any release of torch may drop or change a function that it does not document."""
    try:
        private_call()
    except (AttributeError, TypeError, RuntimeError):
        return False
    return True


def copy(source: Tensor, out: Tensor) -> Kernel:
    if uses_numpy(out):
        return partial(out.numpy().__setitem__, ..., source.numpy())
    return partial(out.copy_, source)


def product(left: Tensor, right: Tensor, out: Tensor) -> Kernel:
    """out = left @ right, over any leading axes."""
    if left.shape[-1] == 1:
        if _is_small(out):
            return elementwise("multiply", left, right, out=out)
        return partial(torch.mul, left, right, out=out)
    if not uses_numpy(out):
        return lambda: out.copy_(left @ right)
    if left.shape[-2] <= FEW_ROWS:
        # Row by row, BLAS reads `right` where it lies and does not repack it.
        left, right, out = left.unsqueeze(-2), right.unsqueeze(-3), out.unsqueeze(-2)
    return partial(np.matmul, left.numpy(), right.numpy(), out.numpy())


def store_in_slot(ring: Tensor, axis: int, newest: Tensor) -> Callable[[int], None]:
    """A function that copies `newest`, of length 1 along `axis`, to a given place in `ring`."""
    slots, source = quickest_view(ring.movedim(axis, 0)), quickest_view(newest.select(axis, 0))

    def store(slot: int) -> None:
        slots[slot] = source

    return store


def tanh(values: Tensor) -> Kernel:
    return elementwise("tanh", values, out=values)


def relu(values: Tensor) -> Kernel:
    if _is_small(values):
        return elementwise("maximum", values, torch.zeros_like(values), out=values)
    return values.relu_


def through_tanh(slopes: Tensor, outputs: Tensor) -> list[Kernel]:
    """slopes ← slopes (1 - outputs²), without the fused multiply-add that rounds unevenly."""
    loss = torch.empty_like(outputs)
    return [
        elementwise("multiply", outputs, outputs, out=loss),
        elementwise("multiply", loss, slopes, out=loss),
        elementwise("subtract", slopes, loss, out=slopes),
    ]


def through_relu(slopes: Tensor, outputs: Tensor) -> list[Kernel]:
    """slopes ← 0 where the unit was off."""
    if not _is_small(slopes) and works(lambda: _fused_relu_slopes(slopes.clone(), outputs)()):
        return [_fused_relu_slopes(slopes, outputs)]
    on = torch.empty_like(outputs, dtype=torch.bool)
    return [
        elementwise("greater", outputs, outputs.new_zeros(()), out=on),
        elementwise("multiply", slopes, on, out=slopes),
    ]


def _fused_relu_slopes(slopes: Tensor, outputs: Tensor) -> Kernel:
    backward = torch.ops.aten.threshold_backward.grad_input
    return partial(backward, slopes, outputs, 0, grad_input=slopes)


def _is_small(tensor: Tensor) -> bool:
    return uses_numpy(tensor) and tensor.numel() <= FEW_VALUES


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
