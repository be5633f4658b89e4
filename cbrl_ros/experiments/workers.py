"""The one pool of workers: this machine's cores, or a dask.distributed cluster.

A worker that is lost costs only its block, which is given out again.
"""

import multiprocessing
import os
import signal
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from ctypes import c_bool
from math import ceil
from multiprocessing.connection import Connection, wait
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.stopping import STOP_SIGNALS

# It yields messages as it works on a block, and ends soon after its second argument says true.
Work = Callable[[Any, Callable[[], bool]], Iterator[Any]]
Messages = Iterator[tuple[int, Any]]  # each with the index of its block
ATTEMPTS = 3
CONNECT_TIMEOUT_S, POLL_S = 5, 0.2
LOST = f"A worker died {ATTEMPTS} times on the same block; check that there is memory enough."


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def block_count(items: int, largest: float, workers: int) -> int:
    """The fewest blocks of at most `largest` items that give each worker as many."""
    return min(items, workers * ceil(items / largest / workers))


def on_this_machine(
    work: Work, blocks: Sequence[Any], workers: int, stopping: Callable[[], bool]
) -> Messages:
    """Each block has a process of its own, because a pool gives up all its work when one member
    dies. It is forked, so it imports nothing, and a user's script needs no __main__ guard.
    """
    if min(workers, len(blocks)) <= 1:
        yield from ((index, m) for index, block in enumerate(blocks) for m in work(block, stopping))
        return
    context = multiprocessing.get_context("fork")
    waiting, losses, stop = deque(range(len(blocks))), Counter[int](), context.RawValue(c_bool)
    running: dict[Any, tuple[int, Any]] = {}
    try:
        while running or (waiting and not stop.value):
            while waiting and len(running) < workers and not stop.value:
                index, (pipe, sender) = waiting.popleft(), context.Pipe(duplex=False)
                messages = work(blocks[index], lambda: bool(stop.value))
                process = context.Process(target=_serve, args=(messages, sender, [pipe, *running]))
                process.start()
                sender.close()
                running[pipe] = index, process
            for ready in wait(list(running), POLL_S):
                (index, process), (kind, content) = running[ready], _receive(ready)
                if kind == "message":
                    yield index, content
                    continue
                process.join()
                del running[ready]
                if kind == "error":
                    raise content
                if kind == "lost":
                    losses[index] += 1
                    if losses[index] == ATTEMPTS:
                        raise UserError(LOST)
                    waiting.appendleft(index)
            stop.value = stopping()
    finally:
        for _, process in running.values():
            process.kill()
            process.join()


def _receive(pipe: Any) -> tuple[str, Any]:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        return "lost", None


def _serve(messages: Iterator[Any], sender: Connection, parents_ends: Sequence[Connection]) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    # With these closed, a message to a parent that was killed fails, and so ends this process.
    for pipe in parents_ends:
        pipe.close()
    with suppress(BrokenPipeError):
        try:
            for message in messages:
                sender.send(("message", message))
            sender.send(("end", None))
        except Exception as error:
            sender.send(("error", error))


def on_cluster(
    work: Work, blocks: Sequence[Any], address: str, stopping: Callable[[], bool]
) -> Messages:
    """On the workers of the scheduler at `address`. Messages must be plain data."""
    import asyncio

    from distributed import Client, Event, KilledWorker, Queue
    from distributed.comm import CommClosedError

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"No dask scheduler answers at '{address}'; start one, or leave out --scheduler."
        ) from None
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        queue, stop = Queue(client=client), Event(client=client)
        names = queue.name, stop.name
        left = [
            client.submit(_serve_cluster, work, *b, *names, pure=False) for b in enumerate(blocks)
        ]
        try:
            while left and (client.nthreads() or not stopping()):
                if stopping():
                    stop.set()
                ended = [future for future in left if future.done()]
                with suppress(asyncio.TimeoutError):
                    yield queue.get(POLL_S)
                yield from queue.get(batch=True)
                for future in ended:
                    future.result()
                    left.remove(future)
        except KilledWorker:
            raise UserError(LOST) from None
        except (CancelledError, CommClosedError):
            raise UserError(
                f"Lost the scheduler at {address}; the same command carries on."
            ) from None


def _serve_cluster(work: Work, index: int, block: Any, queue_name: str, stop_name: str) -> None:
    from distributed import Event, Queue, get_client

    queue, stop = Queue(queue_name, get_client()), Event(stop_name, get_client())
    for message in work(block, stop.is_set):
        queue.put((index, message))
