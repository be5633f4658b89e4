"""Progress of long work, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import Progress

Advance = Callable[[float], None]
SHOW_INTERVAL_S, LOG_INTERVAL_S = 0.05, 5.0


@contextmanager
def progress_bar(description: str, total: float) -> Iterator[Advance]:
    """Yields a function that adds finished work. A log gets lines where a terminal gets a bar."""
    console = Console(stderr=True, markup=False, highlight=False)
    bar = Progress(console=console, transient=True)
    # Not `disable`, with which the rich of Ubuntu 24.04 still prints a blank line.
    with bar if console.is_terminal else nullcontext():
        task = bar.add_task(description.replace("[", r"\["), total=total)
        interval = SHOW_INTERVAL_S if console.is_terminal else LOG_INTERVAL_S
        done, shown_at = 0.0, time.monotonic()

        def advance(amount: float) -> None:
            nonlocal done, shown_at
            done += amount
            if time.monotonic() - shown_at > interval:
                shown_at = time.monotonic()
                bar.update(task, completed=done)
                if not console.is_terminal:
                    console.print(f"{description}: {bar.tasks[0].percentage:.0f}%")

        yield advance
