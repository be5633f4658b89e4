"""The actions of each launch file.

This runs inside `ros2 launch`, under the system's Python, so it imports none of our libraries. All
that needs them is asked of `cbrl python`.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.workspace import ros_prefix

PLANNER = "cbrl_ros.systems.launch_plan"
SERVER_ENDING_S = 5  # a server has nothing to save, and Gazebo can miss a signal while it starts


def launch_description(file: str) -> Any:
    from launch.actions import DeclareLaunchArgument, OpaqueFunction
    from launch.launch_description import LaunchDescription

    name = Path(file).name.removesuffix(".launch.py")
    try:
        declarations = ask(name=name)
    except UserError as error:
        # Launch would bury an exception from here in its guesses at the file's format.
        sys.exit(str(error))

    def start(context: Any) -> list[Any]:
        names = list(declarations)
        # Another launch file that includes this one has arguments of its own.
        if any(Path(word).name == Path(file).name for word in sys.argv):
            names += [word.partition(":=")[0] for word in context.argv]
        scratch = TemporaryDirectory()
        atexit.register(scratch.cleanup)
        values = {name: context.launch_configurations.get(name, "") for name in names}
        pushed = context.launch_configurations.get("ros_namespace", "")
        return _actions(ask(name=name, values=values, scratch=scratch.name, pushed=pushed))

    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in declarations.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def ask(**question: Any) -> Any:
    """Calls the planner's `answer` in the Python that has our libraries."""
    prefix = ros_prefix("share/cbrl_ros/package.xml")
    if prefix is None:
        raise UserError("A step of the installation is missing: run 'source install/setup.bash'.")
    command = [str(prefix / "bin" / "cbrl"), "python", "-m", PLANNER]
    done = subprocess.run(command, input=json.dumps(question), capture_output=True, text=True)
    if done.returncode:
        raise UserError(done.stderr)
    sys.stderr.write(done.stderr)
    return json.loads(done.stdout)


def _actions(plan: dict[str, Any]) -> list[Any]:
    from launch.actions import EmitEvent, RegisterEventHandler
    from launch.event_handlers import OnShutdown
    from launch.events.process import SignalProcess

    print(plan["announcement"], flush=True)
    actions = [_action(process, plan) for process in plan["processes"]]

    def pass_on_sigint(event: Any, _context: Any) -> Any:
        """From a terminal, launch takes SIGINT to have reached everyone, which kill's has not."""
        ours = SignalProcess(signal_number=signal.SIGINT, process_matcher=actions.__contains__)
        return EmitEvent(event=ours) if event.due_to_sigint else None

    return [RegisterEventHandler(OnShutdown(on_shutdown=pass_on_sigint)), *actions]


def _action(process: dict[str, Any], plan: dict[str, Any]) -> Any:
    from launch.actions import ExecuteProcess, Shutdown
    from launch_ros.actions import Node

    name, (executable, *arguments) = process["name"], process["arguments"]

    def on_exit(event: Any, context: Any) -> Any:
        if process["optional"] or context.is_shutdown:
            return None
        if event.returncode or process["serves"]:
            raise UserError(f"{name} failed, which ended the run. {process['failure_hint']}")
        return Shutdown(reason=f"{name} finished")

    environment = {**os.environ, **process["environment"]}
    options = {
        "prefix": " ".join(plan["prefix"]),
        "env": {key: value for key, value in environment.items() if value is not None},
        "output": "screen",
        "sigterm_timeout": str(SERVER_ENDING_S if process["serves"] else plan["ending_s"]),
        "on_exit": on_exit,
    }
    if not process["takes_ros_arguments"]:
        return ExecuteProcess(cmd=[executable, *arguments], name=name, **options)
    return Node(
        executable=executable,
        arguments=arguments,
        exec_name=name,
        namespace=plan["namespace"],
        parameters=[Path(plan["parameters"])],
        remappings=list(map(tuple, plan["remappings"])),
        **options,
    )
