"""The start of the cbrl command, in a Python that may have none of our libraries."""

import sys
from importlib.util import find_spec

from cbrl_ros.errors import UserError
from cbrl_ros.workspace import NEEDS_ROSDEP, enter_environment


def main() -> int:
    try:
        if sys.argv[1:2] != ["setup"]:
            enter_environment()
        elif not find_spec("click"):
            raise UserError(NEEDS_ROSDEP)
    except UserError as error:
        print(f"cbrl: {error}", file=sys.stderr)
        return 2
    from cbrl_ros.cli.main import main as cbrl

    return cbrl()
