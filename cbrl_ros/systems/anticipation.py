"""The anticipation experiments' system, for `cbrl anticipate` and anticipation.launch.py."""

from collections.abc import Iterable

from cbrl_ros.bags.settings import Recording
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.settings import Hosting, RobotChoice, Venue
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.settings import Settings, all_values
from cbrl_ros.sim.flaws import Imperfection
from cbrl_ros.systems import robot
from cbrl_ros.systems.builder import Builder, Out
from cbrl_ros.systems.system import System
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.settings import WorldSettings

ANTICIPATION_GROUPS = (
    *(AnticipationSettings, Venue),
    *(*robot.SIMULATION_GROUPS, *robot.DEPLOYMENT_GROUPS, Imperfection, GuardSettings, Recording),
)


def anticipation_system(out: Out, settings: Iterable[Settings]) -> System:
    """One node drives and scores."""
    builder = Builder(settings)
    experiment, venue = builder[AnticipationSettings], builder[Venue]
    name = venue.robot or ("" if venue.deploy else RobotChoice().robot)
    builder.change(RobotChoice, robot=name, seed=venue.seed)
    builder.change(Hosting, namespace=venue.namespace)
    builder.give(experiment, to="anticipation")
    profile = robot.chosen_profile(builder)
    drivers = robot.Drivers([], all_values(experiment) | {"world": venue.world}, "anticipation")
    if venue.deploy:
        return robot.deployed(builder, profile, drivers, out)
    if load_world(venue.world, profile, builder[WorldSettings]).start is None:
        raise UserError(
            f"World '{venue.world}' has no start: add a <frame> named start that faces the wall, "
            "or give start."
        )
    return robot.simulated(builder, profile, drivers, venue.world, out)
