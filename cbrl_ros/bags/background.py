"""Recording on a thread of its own, so that a slow or full disk never holds up control."""

import shutil
from collections import deque
from collections.abc import Callable
from pathlib import Path
from threading import Event, Thread

from cbrl_ros.bags.writer import BagWriter

FLUSH_S = 0.4
MAX_WAITING = 100_000  # messages; about ten minutes of a khepera
RESERVE_BYTES = 50_000_000  # left free for the policy and the results


class BackgroundWriter:
    """`warn` is told, once for each, if messages are dropped and if the recording stops."""

    def __init__(self, folder: Path, warn: Callable[[str], object]) -> None:
        self._folder, self._warn = folder, warn
        self._waiting: deque[tuple[str, str, int, bytes]] = deque()
        self._wake = Event()
        self._recording, self._dropped = True, False
        self._woken_at = 0
        self._thread = Thread(target=self._record, name="recorder", daemon=True)
        self._thread.start()

    def write(self, topic: str, type_name: str, time: int, data: bytes) -> None:
        """As `BagWriter.write`, but never waits and never raises."""
        if not self._recording:
            return
        if len(self._waiting) < MAX_WAITING:
            self._waiting.append((topic, type_name, time, data))
        elif not self._dropped:
            self._dropped = True
            self._warn("The disk is too slow: messages are missing from the bag.")
        # A simulation may run many robot seconds between two flushes by the wall clock.
        if abs(time - self._woken_at) > FLUSH_S * 1e9:
            self._woken_at = time
            self._wake.set()

    def close(self) -> None:
        self._recording = False
        self._wake.set()
        self._thread.join()

    def _record(self) -> None:
        try:
            writer = BagWriter(self._folder)
            while self._recording or self._waiting:
                self._wake.wait(FLUSH_S)
                self._wake.clear()
                if shutil.disk_usage(self._folder).free < RESERVE_BYTES:
                    self._stop(f"less than {RESERVE_BYTES / 1e6:g} MB are free")
                if self._waiting:
                    for _ in range(len(self._waiting)):
                        writer.write(*self._waiting.popleft())
                    writer.flush()
            writer.close()
        except OSError as error:
            self._stop(error.strerror or str(error))

    def _stop(self, cause: str) -> None:
        self._recording = False
        self._waiting.clear()
        self._warn(f"Recording to {self._folder} has stopped: {cause}. The robot carries on.")
