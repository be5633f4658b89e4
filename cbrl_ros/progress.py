"""Progress of long work, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

Advance = Callable[[float], None]
LOG_INTERVAL_S = 5.0


@contextmanager
def progress_bar(description: str, total: float) -> Iterator[Advance]:
    """Yields a function that adds finished work. A log gets lines where a terminal gets a bar."""
    console = Console(stderr=True, markup=False, highlight=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description.replace("[", r"\["), total=total)
        last_line = time.monotonic()

        def advance(amount: float) -> None:
            nonlocal last_line
            bar.advance(task, amount)
            if not console.is_terminal and time.monotonic() - last_line > LOG_INTERVAL_S:
                last_line = time.monotonic()
                console.print(f"{description}: {bar.tasks[0].percentage:.0f}%")

        yield advance
