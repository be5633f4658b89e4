"""The part of a page, and the line of text, that tell how attempts to reach goals went."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from cbrl_ros.report.csv_file import write_csv
from cbrl_ros.report.page import BLUE, RED, Page, new_figure
from cbrl_ros.report.run_figures import draw_world
from cbrl_ros.robot.profile import Profile
from cbrl_ros.tasks.attempts import Attempt, score_attempts
from cbrl_ros.tasks.episodes import Ending
from cbrl_ros.tasks.reach import GOALS_A_ROBOT, Reach
from cbrl_ros.worlds.world import World

PATHS_SHOWN = GOALS_A_ROBOT  # so that they lie in one world, even if it is generated
BASELINE_NAMES = {
    "follower": "Hand-written follower",
    "seeker": "Hand-written seeker, no route",
    "straight": "Heading straight",
}
WORDS = {
    "reached": "reached",
    "missed": "missed by drift",
    "guard_stop": "guard stop",
    "contact": "contact",
    "timeout": "out of time",
    "given_up": "given up",
    "odometry_jump": "odometry jumped",
    "cancelled": "cancelled",
}


def describe_score(score: Mapping[str, Any]) -> str:
    if not score["goals"]:
        return "No attempt at a goal came to an end."
    endings = score["endings"]
    others = ", ".join(f"{WORDS[k]}: {n}" for k, n in endings.items() if n and k != "reached")
    reached = f"Reached {endings['reached']} of {score['goals']} goals ({score['success']:.1%})"
    return f"{reached}; {others}." if others else f"{reached}."


def describe_baselines(summary: Mapping[str, Any]) -> list[str]:
    shown = [key for key in BASELINE_NAMES if key in ("follower", summary.get("policy"))]
    return [f"{BASELINE_NAMES[key]}: {describe_score(summary[key])}" for key in shown]


def write_attempts(
    folder: Path,
    page: Page,
    groups: Mapping[str, Sequence[Attempt]],
    world: World | None,
    profile: Profile,
) -> None:
    """Compares the named `groups` on `page`, and lists every attempt in goals.csv."""
    groups = {BASELINE_NAMES.get(name, name): own for name, own in groups.items() if own}
    rows = [
        (name, *a.path[0], *a.goal, a.ending.name.lower(), (len(a.path) - 1) * profile.period)
        for name, attempts in groups.items()
        for a in attempts
    ]
    columns = ["driver", "start_x", "start_y", "goal_x", "goal_y", "ending", "seconds"]
    write_csv(folder / "goals.csv", columns, rows)
    if not groups:
        return
    scores = {name: score_attempts(attempts, profile.period) for name, attempts in groups.items()}
    rules = Reach(robot=profile)
    page.heading("Goals")
    truly = f", and truly within {rules.true_tolerance:.3g} m" if world else ""
    contact = " or contact" if world else ""
    page.text(
        f"A goal is reached when the robot comes within {rules.tolerance:.3g} m of it by odometry"
        f"{truly}, with no guard stop{contact} on the way."
    )
    endings = [key for key in WORDS if any(score["endings"][key] for score in scores.values())]
    page.table(
        ["", "Goals", "Success", *(WORDS[key].capitalize() for key in endings), "Time to goal (s)"],
        [
            [
                name,
                score["goals"],
                f"{score['success']:.1%}",
                *(score["endings"][key] for key in endings),
                score["seconds_to_goal"],
            ]
            for name, score in scores.items()
        ],
    )
    page.figure(
        _paths_figure(groups, world, rules.tolerance),
        f"The last {PATHS_SHOWN} attempts, each with its goal as a ring: blue if it was reached, "
        f"and else red with a cross where it ended.{'' if world else ' By odometry.'}",
    )


def _paths_figure(
    groups: Mapping[str, Sequence[Attempt]], world: World | None, tolerance: float
) -> Figure:
    figure = new_figure(height=4.6 if len(groups) < 3 else 3.2)
    for index, (name, attempts) in enumerate(groups.items()):
        axes = figure.add_subplot(1, len(groups), index + 1, title=name)
        draw_world(axes, world)
        for attempt in attempts[-PATHS_SHOWN:]:
            _draw_attempt(axes, attempt, tolerance)
    return figure


def _draw_attempt(axes: Axes, attempt: Attempt, tolerance: float) -> None:
    reached = attempt.ending == Ending.REACHED
    colour, (x, y) = BLUE if reached else RED, attempt.goal
    axes.add_patch(Circle((x, y), tolerance, fill=False, color=colour, linewidth=0.8))
    axes.plot(*np.transpose(attempt.path), color=colour, linewidth=1.1)
    axes.plot(*attempt.path[-1], "." if reached else "x", color=colour)
