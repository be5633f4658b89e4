"""summary.json and report.html of a run, in any simulator or on a robot."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cbrl_ros.report.page import Page
from cbrl_ros.results import REPORT, write_summary
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.floor import Floor
from cbrl_ros.sim.scoring import Trace, score_run
from cbrl_ros.sim.world import World


def write_run_results(
    folder: Path,
    world: World | None,
    profile: Profile,
    traces: Mapping[int, Trace],
    learning_steps: int,
    discount: float,
    facts: Mapping[str, Any],
) -> dict[str, Any]:
    """`traces` are by seed; `facts`, such as the simulator's name, are added to the summary."""
    floor = Floor(world, profile.radius) if world else None
    runs = [score_run(s, t, learning_steps, profile.period, floor) for s, t in traces.items()]
    summary = {"world": world and world.name, "robot": profile.name, **facts, "runs": runs}
    write_summary(folder, summary)
    Page("Run").write(folder / REPORT)
    return summary


def describe(summary: Mapping[str, Any], profile: Profile) -> str:
    """The result in a few lines, for the terminal."""
    return str(summary["runs"][0])
