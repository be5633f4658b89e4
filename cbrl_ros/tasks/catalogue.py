"""Tasks by name."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from cbrl_ros.errors import UserError
from cbrl_ros.plugins import find_class, is_plugin
from cbrl_ros.tasks.robot import RobotTask
from cbrl_ros.tasks.task import Task

TASKS = {name: f"cbrl_ros.tasks.{name}:{name.title()}" for name in ("avoid", "reach", "goal")}


def make(name: str | Callable[[], Any], **arguments: Any) -> Task:
    """A task: 'avoid', 'reach', 'goal', 'FILE.py:CLASS', or any Gymnasium task.

    The robot's tasks take `world`, `robot` and the settings of the guard and the world; 'goal'
    takes `change_at`. A Gymnasium task is its id, or a function that makes it.
    """
    if isinstance(name, str) and (name in TASKS or is_plugin(name)):
        task: Task = find_class(TASKS.get(name, name), Task)(**arguments)
        return task
    if not (callable(name) or (isinstance(name, str) and "-v" in name)):
        raise UserError(
            f"No task {name!r}: give {', '.join(TASKS)}, FILE.py:CLASS, or a Gymnasium id."
        )
    if arguments:
        name = partial(name if callable(name) else _maker(name), **arguments)
    task = import_module("cbrl_ros.tasks.gym").Gym(name)
    return task


def make_robot_task(name: str, **arguments: Any) -> RobotTask:
    if name not in ("avoid", "reach") and not is_plugin(name):
        raise UserError(f"task is '{name}': give avoid, or FILE.py:CLASS with a RobotTask.")
    task: RobotTask = find_class(TASKS.get(name, name), RobotTask)(**arguments)
    return task


def _maker(env_id: str) -> Callable[..., Any]:
    return partial(import_module("gymnasium").make, env_id)
