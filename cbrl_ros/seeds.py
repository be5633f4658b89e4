"""Which seeds a run may take."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.settings import setting

MAX_SEED = 2**31 - 1


def seed_setting(description: str) -> Any:
    return setting(0, description, low=0, high=MAX_SEED)


def checked_seeds(seeds: Iterable[int]) -> list[int]:
    """Each seed once, in the order given."""
    given = list(seeds) if isinstance(seeds, Iterable) else [None]
    if isinstance(seeds, bytes) or not all(
        isinstance(s, Integral) and type(s) is not bool for s in given
    ):
        raise UserError(f"Seeds are whole numbers, such as [0, 1] or range(10), not {seeds!r:.60}.")
    unique = list(dict.fromkeys(map(int, given)))
    if not unique or not 0 <= min(unique) <= max(unique) <= MAX_SEED:
        raise UserError(f"Give at least one seed, each from 0 to {MAX_SEED}.")
    return unique
