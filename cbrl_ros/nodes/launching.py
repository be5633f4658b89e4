"""Turns a system into actions for ros2 launch, so that a launch file is a few lines."""

import atexit
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.event_handlers import OnShutdown
from launch.events.process import SignalProcess
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.runner import ENDING_S
from cbrl_ros.nodes.table import NO_ORPHAN, Include, Process, System
from cbrl_ros.settings import Settings, read_settings_file, split_settings

Build = Callable[[Mapping[str, str], list[Settings]], System]

COMMON_ARGUMENTS = {
    "out": ("", "Folder for the results; by default a new one under results/."),
    "settings": ("", "YAML or ROS parameter file that gives any of the settings below."),
}


def launch_description(
    file: str,
    build: Build,
    groups: Sequence[type[Settings]],
    arguments: Mapping[str, tuple[str, str]] | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> LaunchDescription:
    """An argument for each setting of `groups`, and each of `arguments` (default, description).

    `build` gets the values of the latter and the checked settings. `file` is the launch file, and
    `defaults` has its own for some settings.
    """
    arguments, defaults = {**(arguments or {}), **COMMON_ARGUMENTS}, dict(defaults or {})
    definitions = [definition for group in groups for definition in group.definitions()]
    # An argument is empty unless given, so that it hides no value in the settings file.
    described = dict(arguments)
    for d in definitions:
        notes = filter(None, [f"if empty: {defaults.get(d.name, d.default)}", d.allowed])
        described[d.name] = ("", f"{d.description} [{'; '.join(notes)}]")

    def start(context: LaunchContext) -> list[Any]:
        values = context.launch_configurations
        # Another launch file that includes this one has arguments of its own.
        if any(Path(word).name == Path(file).name for word in sys.argv):
            for name in (word.partition(":=")[0] for word in context.argv):
                if name not in described:
                    [nearest] = get_close_matches(name, described, n=1, cutoff=0)
                    raise UserError(f"'{name}' is not an argument; did you mean '{nearest}'?")
        given = {d.name: values[d.name] for d in definitions if values[d.name]}
        from_file = read_settings_file(values["settings"]) if values["settings"] else {}
        settings = split_settings(defaults | from_file | given, groups)
        return _actions(build({name: values[name] for name in arguments}, settings))

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in described.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def _actions(system: System) -> list[Any]:
    print(system.announcement, flush=True)
    scratch = TemporaryDirectory()
    atexit.register(scratch.cleanup)
    parameters = system.write_parameters(Path(scratch.name))
    actions = [
        _included(p, p.include, system) if p.include else _action(p, system, parameters)
        for p in system.processes
    ]

    def pass_on_sigint(event: Any, _context: LaunchContext) -> EmitEvent | None:
        """From a terminal, launch takes SIGINT to have reached everyone, which kill's has not."""
        ours = SignalProcess(signal_number=signal.SIGINT, process_matcher=actions.__contains__)
        return EmitEvent(event=ours) if event.due_to_sigint else None

    return [RegisterEventHandler(OnShutdown(on_shutdown=pass_on_sigint)), *actions]


def _included(process: Process, include: Include, system: System) -> GroupAction:
    environment = {**system.environment, **process.environment}
    return GroupAction(
        [
            *(SetEnvironmentVariable(name, value) for name, value in environment.items()),
            IncludeLaunchDescription(str(include.file), launch_arguments=include.arguments.items()),
        ],
        # Without exec, signals would end the shell and leave its child running.
        launch_configurations={"launch-prefix": " ".join(["exec", *NO_ORPHAN])},
    )


def _action(process: Process, system: System, parameters: Path) -> ExecuteProcess:
    def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
        if process.optional or context.is_shutdown:
            return None
        if event.returncode:
            raise UserError(f"{process.name} failed, which ended the run.")
        return Shutdown(reason=f"{process.name} finished")

    options = {
        "prefix": " ".join(NO_ORPHAN),
        "additional_env": {**system.environment, **process.environment},
        "output": "screen",
        "sigterm_timeout": str(ENDING_S),
        "on_exit": on_exit,
    }
    if not process.takes_ros_arguments:
        return ExecuteProcess(cmd=process.arguments, name=process.name, **options)
    executable, *arguments = process.arguments
    return Node(
        executable=executable,
        arguments=arguments,
        exec_name=process.name,
        namespace=system.namespace or None,
        parameters=[parameters],
        remappings=list(system.remappings.items()),
        **options,
    )
