"""A result folder that the same command can come back to after a kill."""

import fcntl
import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from cbrl_ros.errors import UserError
from cbrl_ros.results import PROFILE, SETTINGS, claim_folder

UNFINISHED = "unfinished-"
LOCK = "lock"
SALT = "0.1.0"  # part of the name of every work folder that users have


def fingerprint(description: object) -> str:
    text = json.dumps([SALT, description], sort_keys=True)
    return sha256(text.encode()).hexdigest()[:16]


def find_work(out: str | Path | None, name: str, command: object) -> list[Path]:
    """The work folders that this command has left unfinished."""
    folders = [Path(out).expanduser()] if out else sorted(Path("results").glob("*"))
    return [work for folder in folders if (work := folder / _work_name(name, command)).is_dir()]


@contextmanager
def resumable_folder(
    out: str | Path | None, name: str, command: object, old_command: object = None
) -> Iterator[tuple[Path, Path]]:
    """Yields the result folder, and one inside it for work that is kept until all is done.

    `command` is whatever decides the results, as JSON, and `old_command` what stood for it up to
    release 0.3.0.
    """
    given = Path(out).expanduser() if out else None
    with ExitStack() as locks:
        earlier = find_work(out, name, command) + find_work(out, name, old_command)
        work = next((w for w in earlier if _lock(w, locks)), None)
        if work is None:
            if given and any(given.glob(f"{UNFINISHED}*")):
                raise UserError(
                    f"{out} holds the work of a command that is still running, or had other "
                    "options or input files; repeat that command to finish it, "
                    "or give another folder."
                )
            work = claim_folder(out, name) / _work_name(name, command)
            work.mkdir()
            _lock(work, locks)
        else:
            print(f"Going on with the unfinished work in {work.parent}.", file=sys.stderr)
        try:
            yield work.parent, work
        except BaseException as error:
            if {path.name for path in work.parent.rglob("*")} <= {
                work.name,
                LOCK,
                SETTINGS,
                PROFILE,
            }:
                _give_up(work)
            elif isinstance(error, KeyboardInterrupt):
                print(f"Stopped. The same command carries on in {work.parent}.", file=sys.stderr)
            raise
        shutil.rmtree(work)


def _work_name(name: str, command: object) -> str:
    return UNFINISHED + fingerprint([name, command])


def _give_up(work: Path) -> None:
    shutil.rmtree(work)
    for name in (SETTINGS, PROFILE):
        (work.parent / name).unlink(missing_ok=True)
    with suppress(OSError):
        work.parent.rmdir()


def _lock(work: Path, locks: ExitStack) -> bool:
    try:
        fcntl.flock(locks.enter_context((work / LOCK).open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
