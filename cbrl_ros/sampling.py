"""A bounded, evenly spaced sample of a stream of unknown length."""

from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class EvenSample(Generic[Item]):
    """`items` has every `stride`th of those offered, from the first on."""

    def __init__(self, most: int) -> None:
        self.items: list[Item] = []
        self._most, self._offered, self.stride = most, 0, 1

    def offer(self, make: Callable[[], Item]) -> None:
        """`make` is called only for an item that is wanted."""
        if self._offered % self.stride == 0:
            self.items.append(make())
            if len(self.items) > self._most:
                self.items, self.stride = self.items[::2], 2 * self.stride
        self._offered += 1
