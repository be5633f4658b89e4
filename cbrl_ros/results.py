"""The folder that a command leaves its results in."""

import json
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.files import write_atomically, write_yaml
from cbrl_ros.settings import Settings, all_values

SUMMARY = "summary.json"
REPORT = "report.html"
SETTINGS = "settings.yaml"
POLICY = "policy.npz"
PROFILE = "profile_used.yaml"
BAG = "bag"


def claim_folder(out: str | Path | None, name: str) -> Path:
    """A folder that holds no earlier result: `out`, or else a new one under results/."""
    try:
        folder = Path(out).expanduser() if out else _new_folder(name)
        folder.mkdir(parents=True, exist_ok=True)
        for pattern in (SUMMARY, REPORT, PROFILE, BAG, "policy*.npz", "*.csv"):
            if any(folder.glob(pattern)):
                raise FileExistsError
        # Made exclusively, so that two runs cannot both take the folder.
        (folder / SETTINGS).touch(exist_ok=False)
    except FileExistsError:
        raise UserError(f"{out} already holds files of a result; give another folder.") from None
    except OSError as error:
        raise UserError(f"Cannot write to {out or 'results'}: {error.strerror}.") from None
    return folder


def write_settings(folder: Path, *groups: Settings, **more: object) -> None:
    """The settings in full, in the form that --settings reads."""
    write_yaml(folder / SETTINGS, all_values(*groups) | more)


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    text = json.dumps(summary, indent=2, allow_nan=False, ensure_ascii=False)
    write_atomically(folder / SUMMARY, f"{text}\n".encode())


def _new_folder(name: str) -> Path:
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    Path("results").mkdir(exist_ok=True)
    for attempt in count(1):
        folder = Path("results", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
