"""Chaos-based reinforcement learning for differential-drive robots.

    agent = cbrl_ros.EsnActorCritic(robot="khepera", seed=0)
    agent.learn(cbrl_ros.make("avoid", world="corridor"), steps=1200)
    scores = cbrl_ros.evaluate(agent, cbrl_ros.make("avoid", world="arena"))

A name is imported at its first use, so that the commands and the launch files start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cbrl_ros.control.agent import Agent
    from cbrl_ros.control.controllers import load
    from cbrl_ros.control.esn import EsnActorCritic
    from cbrl_ros.control.td3 import Td3Cbrl
    from cbrl_ros.errors import UserError
    from cbrl_ros.interface import evaluate, train
    from cbrl_ros.settings import Settings
    from cbrl_ros.tasks.catalogue import make
    from cbrl_ros.tasks.robot import RobotTask

__all__ = [
    "Agent",
    "EsnActorCritic",
    "RobotTask",
    "Settings",
    "Td3Cbrl",
    "UserError",
    "evaluate",
    "load",
    "make",
    "train",
]

_MODULES = {
    "Agent": "control.agent",
    "EsnActorCritic": "control.esn",
    "RobotTask": "tasks.robot",
    "Settings": "settings",
    "Td3Cbrl": "control.td3",
    "UserError": "errors",
    "evaluate": "interface",
    "load": "control.controllers",
    "make": "tasks.catalogue",
    "train": "interface",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'cbrl_ros' has no attribute '{name}'")
    return getattr(import_module(f"cbrl_ros.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
