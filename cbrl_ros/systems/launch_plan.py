"""What each launch file takes and starts. `cbrl_ros.launching` asks this program, in JSON."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.host import USER_ERROR
from cbrl_ros.settings import Settings, read_settings_file, split_settings
from cbrl_ros.systems import driving
from cbrl_ros.systems.anticipation import ANTICIPATION_GROUPS, anticipation_system
from cbrl_ros.systems.goal import GOAL_GROUPS, goal_system
from cbrl_ros.systems.replay import REPLAY_GROUPS, replay_system
from cbrl_ros.systems.runner import ENDING_S
from cbrl_ros.systems.system import NO_ORPHAN, System

WORLD_HELP = "A shipped world, an SDF file, a map's YAML file, or 'generated'."
COMMON_ARGUMENTS = {
    "out": ("", "Folder for the results; by default a new one under results/."),
    "settings": ("", "YAML or ROS parameter file that gives any of the settings below."),
}


@dataclass(frozen=True)
class LaunchFile:
    """It takes each of `arguments` (default, description), and each setting of `groups`.

    `build` gets `out`, the checked settings, and then the values of the arguments.
    """

    build: Callable[..., System]
    groups: Sequence[type[Settings]]
    arguments: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)

    def declarations(self) -> dict[str, tuple[str, str]]:
        declared = {**self.arguments, **COMMON_ARGUMENTS}
        # A setting's argument is empty unless given, so that it hides no value in a settings file.
        for d in (definition for group in self.groups for definition in group.definitions()):
            notes = filter(None, [f"if empty: {self.defaults.get(d.name, d.default)}", d.allowed])
            declared[d.name] = ("", f"{d.description} [{'; '.join(notes)}]")
        return declared

    def checked(self, values: Mapping[str, str], pushed: str = "") -> list[Any]:
        """What `build` takes, from launch arguments and the namespace of an including file."""
        declared = self.declarations()
        for name in values.keys() - declared.keys():
            [nearest] = get_close_matches(name, declared, n=1, cutoff=0)
            raise UserError(f"'{name}' is not an argument; did you mean '{nearest}'?")
        given = {name: default for name, (default, _) in declared.items()} | dict(values)
        *plain, out, file = (given.pop(name) for name in (*self.arguments, *COMMON_ARGUMENTS))
        from_file = read_settings_file(file) if file else {}
        given = {name: value for name, value in given.items() if value}
        given = {**self.defaults, **from_file, **given}
        if pushed.strip("/"):
            given["namespace"] = f"{pushed.strip('/')}/{given.get('namespace', '').strip('/')}"
        return [out, split_settings(given, self.groups), *plain]


LAUNCH_FILES = {
    "corridor": LaunchFile(
        driving.driving_system,
        driving.RUN_GROUPS,
        {"world": ("corridor", WORLD_HELP)},
        {"sim": "auto"},
    ),
    "robot": LaunchFile(driving.driving_system, driving.DEPLOY_GROUPS),
    "reach": LaunchFile(
        driving.reach_system,
        driving.REACH_RUN_GROUPS,
        {"world": ("arena", WORLD_HELP)},
        {"sim": "auto"},
    ),
    "reach_robot": LaunchFile(driving.reach_system, driving.REACH_DEPLOY_GROUPS),
    "anticipation": LaunchFile(anticipation_system, ANTICIPATION_GROUPS, defaults={"sim": "auto"}),
    "goal": LaunchFile(goal_system, GOAL_GROUPS),
    "replay": LaunchFile(
        replay_system,
        REPLAY_GROUPS,
        {"bag": ("", "The bag to play: its folder, or one of its files.")},
    ),
}


def plan(system: System, scratch: Path) -> dict[str, Any]:
    return {
        "announcement": system.announcement,
        "namespace": f"/{system.namespace}",
        "remappings": list(system.remappings.items()),
        "parameters": str(system.write_parameters(scratch)),
        "prefix": NO_ORPHAN,
        "ending_s": ENDING_S,
        "processes": [
            {
                "name": process.name,
                "arguments": process.arguments,
                "environment": {**system.environment, **process.environment},
                "takes_ros_arguments": process.takes_ros_arguments,
                "optional": process.optional,
                "serves": process.serves,
                "failure_hint": process.failure_hint,
            }
            for process in system.processes
        ],
    }


def answer(
    name: str, values: Mapping[str, str] | None = None, scratch: str = "", pushed: str = ""
) -> Any:
    """The declarations of a launch file or, given their `values`, its plan."""
    file = LAUNCH_FILES[name]
    if values is None:
        return file.declarations()
    return plan(file.build(*file.checked(values, pushed)), Path(scratch))


if __name__ == "__main__":
    try:
        with redirect_stdout(sys.stderr):
            answered = answer(**json.load(sys.stdin))
    except (UserError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(USER_ERROR)
    json.dump(answered, sys.stdout)
