"""A bag played into the live critic and actor.

Three things keep it from any robot: there is no guard, which alone publishes commands; the nodes
have a namespace of their own, where no robot's guard hears the actor; and they keep to loopback.
"""

from collections.abc import Iterable

from cbrl_ros.bags.drive import critic_steps, read_drive
from cbrl_ros.bags.replay import as_recorded
from cbrl_ros.bags.settings import BagChoice, Playback
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.topics import PLAYED_STEP
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.namespaces import own_namespace
from cbrl_ros.nodes.settings import Hosting
from cbrl_ros.settings import Settings
from cbrl_ros.systems.builder import Builder, Out
from cbrl_ros.systems.isolation import isolated
from cbrl_ros.systems.system import System

REPLAY_GROUPS = (BagChoice, Playback, Hosting)


def replay_system(out: Out, settings: Iterable[Settings], bag: str) -> System:
    builder = Builder(settings)
    if not bag:
        raise UserError("Say which bag to play: give bag:=FOLDER.")
    choice, given = builder[BagChoice], builder[Hosting].namespace
    namespace = own_namespace(given, "replay") + "/replay" * bool(given)
    builder.add_nodes(["critic", "actor"])
    builder.add_nodes(["player"])
    builder.add_rviz("drive.rviz", "view")
    drive = read_drive(bag, choice)
    profile, steps = critic_steps(drive)
    run = drive.run if as_recorded(drive.run, profile, choice.policy) else None
    learner = run.learner if run else esn_agent(choice.policy, profile, LearnerSettings()).settings
    folder = builder.claim(out, "replay")
    builder.store(learner)
    robot = robot_and_policy(folder, profile)["robot"]
    policy, seed = (
        (run.starting_policy(folder), run.settings["seed"]) if run else (choice.policy, 0)
    )
    builder.give(lockstep=True, steps_topic=PLAYED_STEP)
    for node in ("critic", "actor"):
        builder.give(learner, to=node, robot=robot, policy=policy, seed=seed)
    builder.give(to="view", robot=robot)
    builder.give(choice, builder[Playback], to="player", bag=bag)
    opening = f"Playing {len(steps)} steps of {profile.name}, topics under /{namespace}"
    return isolated(builder.system(namespace, opening))
