"""A bag played into the live critic and actor.

Three things keep it from any robot: there is no guard, which alone publishes commands; the nodes
have a namespace of their own, where no robot's guard hears the actor; and they keep to loopback.
"""

from importlib import import_module
from pathlib import Path

from cbrl_ros.bags.drive import critic_steps, read_drive
from cbrl_ros.bags.replay import as_recorded
from cbrl_ros.bags.settings import BagChoice, Playback
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.isolation import isolated, own_namespace
from cbrl_ros.nodes.settings import Hosting
from cbrl_ros.nodes.systems import viewers
from cbrl_ros.nodes.table import Process, System
from cbrl_ros.results import claim_folder, write_settings

STEPS_TOPIC = "player/step"


def replay_system(
    bag: str, out: str | Path | None, choice: BagChoice, playback: Playback, hosting: Hosting
) -> System:
    import_module("rclpy")  # its absence is told before anything else
    if not bag:
        raise UserError("Say which bag to play: give bag:=FOLDER.")
    namespace = own_namespace(hosting.namespace, "replay") + "/replay" * bool(hosting.namespace)
    processes = [Process(["critic", "actor"]), Process(["player"])]
    processes += viewers(hosting, "drive.rviz", "view")
    drive = read_drive(bag, choice)
    profile, steps = critic_steps(drive)
    run = drive.run if as_recorded(drive.run, profile, choice.policy) else None
    learner = run.learner if run else esn_agent(choice.policy, profile, LearnerSettings()).settings
    folder = claim_folder(out, "replay")
    write_settings(folder, learner)
    robot = robot_and_policy(folder, profile)
    learners = {
        **robot,
        **learner.model_dump(),
        "policy": run.starting_policy(folder) if run else choice.policy,
        "seed": run.settings["seed"] if run else 0,
    }
    parameters = {
        "**": {"lockstep": True, "steps_topic": STEPS_TOPIC, "out": str(folder)},
        "critic": learners,
        "actor": learners,
        "view": robot,
        "player": {"bag": bag, **choice.model_dump(), **playback.model_dump()},
    }
    announcement = f"Playing {len(steps)} steps of {profile.name}, topics under /{namespace}"
    system = System(processes, parameters, namespace, folder=folder, announcement=announcement)
    return isolated(system)
