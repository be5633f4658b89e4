"""Blocks of work, done on this machine's cores or on a dask.distributed cluster.

A worker that is lost costs only its block, which is given out again.
"""

import multiprocessing
import os
import signal
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from math import ceil
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from cbrl_ros.errors import UserError
from cbrl_ros.progress import Advance

Block = TypeVar("Block")
Result = TypeVar("Result")
ATTEMPTS = 3
CONNECT_TIMEOUT_S = 5
LOST = f"A worker died {ATTEMPTS} times on the same block; check that there is memory enough."


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def block_count(items: int, largest: float, workers: int) -> int:
    """The fewest blocks of at most `largest` items that give each worker as many."""
    return min(items, workers * ceil(items / largest / workers))


def on_this_machine(
    work: Callable[[Block, Advance], Result],
    blocks: Sequence[Block],
    workers: int,
    advance: Advance,
) -> Iterator[tuple[Block, Result]]:
    """Yields each block with its result as it completes.

    Each block has a process of its own, because a pool gives up all its work when one member
    dies. It is forked, so it imports nothing, and a user's script needs no __main__ guard.
    """
    if min(workers, len(blocks)) <= 1:
        yield from ((block, work(block, advance)) for block in blocks)
        return
    context = multiprocessing.get_context("fork")
    waiting, losses = deque(range(len(blocks))), Counter[int]()
    running: dict[Any, tuple[int, Any]] = {}
    done = dict.fromkeys(waiting, 0.0)
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                index, (pipe, sender) = waiting.popleft(), context.Pipe(duplex=False)
                arguments = (work, blocks[index], sender, [pipe, *running])
                process = context.Process(target=_serve, args=arguments, daemon=True)
                process.start()
                sender.close()
                running[pipe] = index, process
            for ready in wait(list(running)):
                index, process = running[ready]
                kind, content = _receive(ready)
                if kind == "progress":
                    done[index] += content
                    advance(content)
                    continue
                process.join()
                del running[ready]
                if kind == "result":
                    yield blocks[index], content
                elif kind == "error":
                    raise content
                else:
                    losses[index] += 1
                    if losses[index] == ATTEMPTS:
                        raise UserError(LOST)
                    advance(-done[index])
                    done[index] = 0
                    waiting.appendleft(index)
    finally:
        for _, process in running.values():
            process.kill()
            process.join()


def _receive(pipe: Any) -> tuple[str, Any]:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        return "lost", None


def _serve(
    work: Callable[[Block, Advance], object],
    block: Block,
    sender: Connection,
    parents_ends: Sequence[Connection],
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # With these closed, a report to a parent that was killed fails, and so ends this process.
    for pipe in parents_ends:
        pipe.close()
    with suppress(BrokenPipeError):
        try:
            sender.send(("result", work(block, lambda amount: sender.send(("progress", amount)))))
        except Exception as error:
            sender.send(("error", error))


def on_cluster(
    work: Callable[[Block, Advance], Result], blocks: Sequence[Block], address: str
) -> Iterator[tuple[Block, Result]]:
    """The same, on the workers of the scheduler at `address`."""
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"No dask scheduler answers at '{address}'; start one, or leave out --scheduler."
        ) from None
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        left = {client.submit(work, block, _ignore, pure=False): block for block in blocks}
        for future in as_completed(list(left), loop=client.loop):
            if future.cancelled():
                raise UserError(f"Lost the scheduler at {address}; the same command carries on.")
            try:
                yield left.pop(future), future.result()
            except KilledWorker:
                raise UserError(LOST) from None
            future.release()


def _ignore(amount: float) -> None:
    pass
