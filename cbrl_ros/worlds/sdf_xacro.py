"""Expands a xacro template, in a process of its own, because a macro may never end."""

import json
import subprocess
import sys
from pathlib import Path

from cbrl_ros.errors import UserError

MAX_SECONDS = 30
SCRIPT = """
import json, sys, xacro
try:
    print(json.dumps([xacro.process_file(sys.argv[1]).toxml(), xacro.all_includes]))
except Exception as error:
    sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
"""


def expand_xacro(path: Path) -> tuple[bytes, list[Path]]:
    """The XML, with every argument at its default, and the files that the template included."""
    command = [sys.executable, "-c", SCRIPT, str(path.resolve())]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise UserError(f"xacro ran on {path} past the limit of {MAX_SECONDS} s.") from None
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2][:300]
        raise UserError(f"xacro cannot expand {path}: {cause}")
    text, included = json.loads(done.stdout.splitlines()[-1])
    return text.encode(), [Path(name).resolve() for name in included]
