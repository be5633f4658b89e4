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
from cbrl_ros.report.robot_sections import SENSED, add_robot_sections, draw_walls
from cbrl_ros.report.run_figures import draw_world
from cbrl_ros.report.verdict import Verdict, goal_verdict
from cbrl_ros.robot.profile import Profile
from cbrl_ros.tasks.attempts import Attempt, score_attempts
from cbrl_ros.tasks.episodes import Ending
from cbrl_ros.tasks.reach import GOALS_A_ROBOT, Reach
from cbrl_ros.worlds.world import World

PATHS_SHOWN = GOALS_A_ROBOT  # so that they lie in one world, even if it is generated
FAILURES_LISTED = 20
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
    facts: Mapping[str, Any] | None = None,
    walls: Any = None,
) -> Verdict:
    """Compares the named `groups` on `page`, and lists every attempt in goals.csv.

    The verdict is on the group 'Driving', or else on the first.
    """
    groups = {BASELINE_NAMES.get(name, name): own for name, own in groups.items() if own}
    rows = [
        (name, *a.path[0], *a.goal, a.ending.name.lower(), (len(a.path) - 1) * profile.period)
        for name, attempts in groups.items()
        for a in attempts
    ]
    columns = ["driver", "start_x", "start_y", "goal_x", "goal_y", "ending", "seconds"]
    write_csv(folder / "goals.csv", columns, rows)
    judged = groups.get("Driving") or next(iter(groups.values()), [])
    verdict = goal_verdict(score_attempts(judged, profile.period), facts)
    page.verdict(verdict)
    _list_failures(page, judged, profile.period)
    if groups:
        _compare(page, groups, world, profile, walls)
    add_robot_sections(page, facts or {})
    return verdict


def _list_failures(page: Page, attempts: Sequence[Attempt], period: float) -> None:
    rows = [
        (
            number,
            WORDS.get(each.ending.name.lower(), each.ending.name.lower()),
            *(f"{x:.2f}, {y:.2f}" for x, y in (each.path[0], each.goal, each.path[-1])),
            (len(each.path) - 1) * period,
        )
        for number, each in enumerate(attempts, 1)
        if each.ending != Ending.REACHED
    ]
    if rows:
        page.heading("Failed attempts")
        if len(rows) > FAILURES_LISTED:
            page.text(f"The first {FAILURES_LISTED} of {len(rows)}. goals.csv has all.")
        header = ["Attempt", "Ending", "From (m)", "Goal (m)", "Ended at (m)", "After (s)"]
        page.table(header, rows[:FAILURES_LISTED])


def _compare(
    page: Page,
    groups: Mapping[str, Sequence[Attempt]],
    world: World | None,
    profile: Profile,
    walls: Any,
) -> None:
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
    shown = {name: _failures_first(attempts, world) for name, attempts in groups.items()}
    reached = {each.ending == Ending.REACHED for attempts in shown.values() for each in attempts}
    page.figure(
        _paths_figure(shown, world, rules.tolerance, walls),
        f"Up to {PATHS_SHOWN} attempts, each with its goal as a ring."
        + " Failures come first: they are red, with a cross where they ended." * (False in reached)
        + " The blue ones were reached." * (True in reached)
        + " By odometry." * (not world)
        + SENSED * bool(walls is not None and len(walls)),
    )


def _failures_first(attempts: Sequence[Attempt], world: World | None) -> list[Attempt]:
    """In the order of drawing. Of generated worlds, only the last can be drawn."""
    drawable = attempts if not world or world.seed is None else attempts[-PATHS_SHOWN:]
    return sorted(drawable, key=lambda each: each.ending != Ending.REACHED)[-PATHS_SHOWN:]


def _paths_figure(
    groups: Mapping[str, Sequence[Attempt]], world: World | None, tolerance: float, walls: Any
) -> Figure:
    figure = new_figure(height=4.6 if len(groups) < 3 else 3.2)
    for index, (name, attempts) in enumerate(groups.items()):
        axes = figure.add_subplot(1, len(groups), index + 1, title=name)
        draw_world(axes, world)
        if walls is not None:
            draw_walls(axes, walls)
        for attempt in attempts:
            _draw_attempt(axes, attempt, tolerance)
    return figure


def _draw_attempt(axes: Axes, attempt: Attempt, tolerance: float) -> None:
    reached = attempt.ending == Ending.REACHED
    colour, (x, y) = BLUE if reached else RED, attempt.goal
    axes.add_patch(Circle((x, y), tolerance, fill=False, color=colour, linewidth=0.8))
    axes.plot(*np.transpose(attempt.path), color=colour, linewidth=1.1)
    axes.plot(*attempt.path[-1], "." if reached else "x", color=colour)
