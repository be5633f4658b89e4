"""Which seeds a run may take."""

from collections.abc import Iterable
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.settings import setting

MAX_SEED = 2**31 - 1


def seed_setting(description: str) -> Any:
    return setting(0, description, low=0, high=MAX_SEED)


def checked_seeds(seeds: Iterable[int]) -> list[int]:
    """Each seed once, in the order given."""
    unique = list(dict.fromkeys(map(int, seeds)))
    if not unique or not 0 <= min(unique) <= max(unique) <= MAX_SEED:
        raise UserError(f"Give at least one seed, each from 0 to {MAX_SEED}.")
    return unique
