"""Says in one sentence what was left out of a world."""

from collections import defaultdict
from collections.abc import Iterable

EXAMPLES = 3
MOST_REASONS = 6


def summarise(unused: Iterable[str]) -> str:
    """Parts written as 'name (reason)', with each reason given once."""
    names = defaultdict(list)
    for part in unused:
        name, _, reason = part.removesuffix(")").rpartition(" (")
        names[reason].append(name)
    groups = [f"{some_of(group)} ({reason})" for reason, group in names.items()]
    more = ["and parts for other reasons"] if len(groups) > MOST_REASONS else []
    return "; ".join(groups[:MOST_REASONS] + more)


def some_of(names: Iterable[str]) -> str:
    unique = [name[:100] for name in dict.fromkeys(names)]
    more = f" and {len(unique) - EXAMPLES} more" if len(unique) > EXAMPLES else ""
    return ", ".join(unique[:EXAMPLES]) + more
