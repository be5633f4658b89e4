"""Writes docs/parameters.md from the settings' definitions."""

from cbrl_ros.bags.settings import Recording
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.experiments.goal.settings import GoalSettings
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.nodes import settings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.settings import Settings
from cbrl_ros.sim.faults import Faults
from cbrl_ros.tasks.routes import SimulatedRoute
from cbrl_ros.worlds.settings import WorldSettings

OPENING = """\
# Parameters

A name such as `learn_minutes` is the launch argument `learn_minutes:=1`, the option
`--learn-minutes 1`, a line of a settings file, and the ROS parameter of the nodes that use it.

A result folder's `settings.yaml` repeats its run, if given as `--settings` to the same command. It
names the robot and the policy, and a profile of your own is kept beside it. Give the world, the
simulator and a list of seeds again. Options win over the file.

<!-- Made by: python -m cbrl_ros.nodes.reference > docs/parameters.md -->
"""
SECTIONS: dict[str, tuple[type[Settings], ...]] = {
    "Every run": (settings.RobotChoice, AgentChoice, settings.Saving, settings.Hosting, Recording),
    "Simulated runs": (Schedule, settings.Simulation, settings.RealTime, settings.GazeboSettings),
    "The simulated world": (WorldSettings,),
    "Faults in the built-in simulator": (Faults,),
    "Runs on a robot": (settings.OpenSchedule, settings.Safety, settings.Deployment),
    "Critic and actor": (LearnerSettings,),
    "Guard": (GuardSettings,),
    "The anticipation experiments": (AnticipationSettings, settings.Venue),
    "The goal task": (GoalSettings, settings.GoalRun),
    "Driving to goals": (settings.Goals, SimulatedRoute),
    "TD3-CBRL": (Td3Settings,),
    "Wiring, for nodes started by hand": (settings.Wiring,),
}


def reference() -> str:
    lines = [OPENING]
    for title, groups in SECTIONS.items():
        lines += [f"## {title}\n", "| Name | Default | Allowed | Meaning |", "|---|---|---|---|"]
        lines += [
            f"| `{d.name}` | {d.default} | {d.allowed} | {d.description} |"
            for group in groups
            for d in group.definitions()
        ]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
