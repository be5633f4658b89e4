"""A result folder that the same command can come back to after a kill."""

import fcntl
import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from cbrl_ros.errors import UserError
from cbrl_ros.results import SETTINGS, SUMMARY, claim_folder

UNFINISHED = "unfinished-"
LOCK = "lock"
WORK_FORMAT = "0.1.0"  # the last release that changed what unfinished work holds or means


def fingerprint(description: object) -> str:
    text = json.dumps([WORK_FORMAT, description], sort_keys=True)
    return sha256(text.encode()).hexdigest()[:16]


@contextmanager
def resumable_folder(
    out: str | Path | None, name: str, command: object
) -> Iterator[tuple[Path, Path]]:
    """Yields the result folder, and one inside it for work that is kept until all is done.

    `command` is whatever decides the results, as JSON. Write the summary last.
    """
    work_name = UNFINISHED + fingerprint([name, command])
    given = Path(out).expanduser() if out else None
    earlier = [given / work_name] if given else sorted(Path("results").glob(f"*/{work_name}"))
    with ExitStack() as locks:
        unfinished = (w for w in earlier if w.is_dir() and not (w.parent / SUMMARY).exists())
        work = next((w for w in unfinished if _lock(w, locks)), None)
        if work is None:
            if given and not (given / SUMMARY).exists() and any(given.glob(f"{UNFINISHED}*")):
                raise UserError(
                    f"{out} holds the work of a command that is still running or had other "
                    "options; repeat that command to finish it, or give another folder."
                )
            work = claim_folder(out, name) / work_name
            work.mkdir()
            _lock(work, locks)
        try:
            yield work.parent, work
        except Exception:
            if [path.name for path in work.iterdir()] == [LOCK]:
                _give_up(work)
            raise
        shutil.rmtree(work)


def _give_up(work: Path) -> None:
    shutil.rmtree(work)
    (work.parent / SETTINGS).unlink(missing_ok=True)
    with suppress(OSError):
        work.parent.rmdir()


def _lock(work: Path, locks: ExitStack) -> bool:
    try:
        fcntl.flock(locks.enter_context((work / LOCK).open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
