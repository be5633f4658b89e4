"""Saves policies beside the control loop, which a slow disk must not hold up."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from cbrl_ros.errors import UserError
from cbrl_ros.results import POLICY, claim_folder


class Savable(Protocol):
    def save(self, path: Path) -> None: ...


class PolicyKeeper:
    def __init__(self, folder: str, logger: Any) -> None:
        self._folder, self._logger = folder, logger
        self._writer = ThreadPoolExecutor(1)
        self._saving: list[Future[None]] = []
        self._problem = ""

    @cached_property
    def path(self) -> Path:
        folder = Path(self._folder).expanduser() if self._folder else claim_folder(None, "critic")
        folder.mkdir(parents=True, exist_ok=True)
        return folder / POLICY

    def save(self, policy: Savable) -> Path:
        self.wait()
        policy.save(self.path)
        return self.path

    def save_soon(self, policy: Savable) -> None:
        """A failure is logged once. A save that has not begun yet gives way to this one."""
        unfinished = [save for save in self._saving if not (save.cancel() or save.done())]
        self._saving = [*unfinished, self._writer.submit(self._try_to_save, policy)]

    @property
    def failing(self) -> bool:
        return bool(self._problem)

    def wait(self) -> None:
        wait(self._saving)

    def _try_to_save(self, policy: Savable) -> None:
        try:
            policy.save(self.path)
        except (OSError, UserError) as error:
            if not self._problem:
                self._logger.error(f"Cannot save the policy: {error}")
            self._problem = str(error)
        else:
            self._problem = ""
