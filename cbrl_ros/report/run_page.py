"""summary.json and report.html of a run, in any simulator or on a robot."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from cbrl_ros.report.animation import SPEED_UP, animate
from cbrl_ros.report.page import Page
from cbrl_ros.report.robot_sections import SENSED, SHOWN_APART, add_robot_sections
from cbrl_ros.report.run_figures import (
    PREDICTION_S,
    learning_figure,
    paths_figure,
    prediction_figure,
)
from cbrl_ros.report.verdict import run_verdict
from cbrl_ros.results import REPORT, write_summary
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.scoring import (
    GOOD_COVERAGE,
    GOOD_SPEED,
    Trace,
    drives_well,
    good_area,
    score_run,
)
from cbrl_ros.worlds.floor import floor_of
from cbrl_ros.worlds.loading import world_for
from cbrl_ros.worlds.moving import moving_obstacles
from cbrl_ros.worlds.notices import world_notices
from cbrl_ros.worlds.world import World

CLIP_S = 30.0
COLUMNS = {
    "net_speed_mps": "net speed (m/s)",
    "distance_m": "distance (m)",
    "contacts": "contacts",
    "guard_stops": "guard stops",
    "penalised_fraction": "share penalised",
    "coverage": "coverage",
    "mean_reward": "mean reward",
}


def write_run_results(
    folder: Path,
    world: World | None,
    profile: Profile,
    traces: Mapping[int, Trace],
    learning_steps: int,
    discount: float,
    facts: Mapping[str, Any],
    walls: Any = None,
) -> dict[str, Any]:
    """`traces` are by seed; `facts`, such as the simulator's name, are added to the summary."""
    runs = []
    for seed, trace in traces.items():
        floor = floor_of(world_for(world, profile, seed), profile.radius) if world else None
        runs.append(score_run(seed, trace, learning_steps, profile.period, floor))
    world = world and world_for(world, profile, next(iter(traces)))
    notices = world_notices(world, profile) if world else []
    summary = {"world": world and world.name, "robot": profile.name, **facts}
    summary |= {"world_notices": notices, "runs": runs}
    verdict = run_verdict(summary, profile)
    summary["verdict"] = verdict._asdict()
    write_summary(folder, summary)

    page = Page(f"{profile.name} in {world.name}" if world else profile.name)
    page.verdict(verdict)
    for line in _figures(summary, profile):
        page.text(line)
    for notice in notices:
        page.text(notice)
    if min(map(len, traces.values())) > 1:
        _add_pictures(page, world, profile, traces, learning_steps, discount, walls)
    _add_tables(page, summary, facts)
    page.write(folder / REPORT)
    return summary


def describe(summary: Mapping[str, Any], profile: Profile) -> str:
    """The result in a few lines, for the terminal."""
    causes = summary.get("verdict", {}).get("causes", [])
    return "\n".join([*_figures(summary, profile), *causes])


def _figures(summary: Mapping[str, Any], profile: Profile) -> list[str]:
    runs = summary["runs"]
    lines = [
        _describe_phase(phase, [run[phase] for run in runs])
        for phase in ("learning", "driving")
        if runs[0][phase]["minutes"]
    ]
    if runs[0]["driving"]["minutes"] and runs[0]["driving"]["coverage"] is not None:
        top_speed = summary.get("top_speed_mps", profile.driving_speed)
        good = sum(drives_well(run["driving"], top_speed) for run in runs)
        area = good_area(runs[0]["driving"]["minutes"], top_speed)
        lines.append(
            f"Seeds that drove well: {good} of {len(runs)} (at most one contact or guard stop, "
            f"{GOOD_COVERAGE:.0%} or {area:.2g} m² covered, "
            f"{GOOD_SPEED * top_speed:.2g} m/s)."
        )
    if left := sum(any(run[p].get("left_world") for p in ("learning", "driving")) for run in runs):
        lines.append(f"The robot drove out of the world in {left} of {len(runs)} seeds.")
    return lines or ["The run ended before its first step."]


def _describe_phase(phase: str, scores: list[dict[str, Any]]) -> str:
    mean = {k: fmean(s[k] for s in scores) for k, v in scores[0].items() if v is not None}
    seeds = f", mean of {len(scores)} seeds" if len(scores) > 1 else ""
    speeds = [score["net_speed_mps"] for score in scores]
    spread = f" (s.d. {stdev(speeds):.3f})" if len(scores) > 1 else ""
    coverage = f", coverage {mean['coverage']:.0%}" if "coverage" in mean else ""
    contacts = f"contacts {mean['contacts']:.3g}, " if "contacts" in mean else ""
    return (
        f"{phase.capitalize()}, {mean['minutes']:.3g} min{seeds}: "
        f"net speed {mean['net_speed_mps']:.3f} m/s{spread}, {contacts}"
        f"guard stops {mean['guard_stops']:.3g}, "
        f"penalised {mean['penalised_fraction']:.1%} of the time{coverage}."
    )


def _add_pictures(
    page: Page,
    world: World | None,
    profile: Profile,
    traces: Mapping[int, Trace],
    learning_steps: int,
    discount: float,
    walls: Any,
) -> None:
    seed, trace = next(iter(traces.items()))
    page.heading(f"Seed {seed}")
    if world and (moving := moving_obstacles(floor_of(world, profile.radius), profile, seed)):
        world = replace(world, moving=moving)
        page.text("Moving obstacles are not shown, but their paths are, as dotted lines.")
    if world and world.visible:
        page.text("Among the paths, what the body can hit and the sensors miss is drawn paler.")
    clips = _clips(trace, learning_steps, profile)
    caption = f"At {SPEED_UP} times real speed."
    if any((clip.penalty < 0).any() for clip in clips.values()):
        caption += " The robot is orange while it is penalised for being near an obstacle."
    if any(clip.stopped.any() for clip in clips.values()):
        caption += " A red dot marks a stop by the guard."
    page.image(animate(clips, world, profile), "image/svg+xml", caption)
    phases = {"Learning": trace[:learning_steps], "Driving, frozen": trace[learning_steps:]}
    phases = {name: part for name, part in phases.items() if len(part)}
    page.figure(
        paths_figure(phases, world, profile, walls),
        f"Paths{'' if world else ', by odometry'}."
        + SENSED * bool(walls is not None and len(walls))
        + " Red dots are guard stops." * bool(trace.stopped.any())
        + " Crosses are contacts." * bool(trace.touching.any()),
    )
    if trace.value.any():
        part = trace[: learning_steps or None]
        page.figure(
            prediction_figure(part, profile.period, discount),
            f"The end of {'learning' if learning_steps else 'the run'}. A critic that has learned "
            "would dip before the penalty comes. The critic's penalty begins a margin before the "
            "scored one."
            + " Red lines are guard stops."
            * bool(part.stopped[-round(PREDICTION_S / profile.period) :].any()),
        )
    page.heading("Learning curve" if learning_steps else "Over time")
    caption = "Means over short spans of the run."
    caption += " Learning is frozen in the grey part." * (learning_steps < len(trace))
    caption += " The band spans the middle 80% of seeds." * (len(traces) > 1)
    page.figure(learning_figure(list(traces.values()), learning_steps, profile.period), caption)


def _clips(trace: Trace, learning_steps: int, profile: Profile) -> dict[str, Trace]:
    steps = round(CLIP_S / profile.period)
    if not learning_steps:
        return {"Driving": trace[:steps]}
    steps = max(1, min(steps, len(trace) // 2))
    minutes = min(learning_steps, len(trace)) * profile.period / 60
    return {
        f"The first {steps * profile.period:.0f} s": trace[:steps],
        f"After {minutes:.2g} min of learning": trace[-steps:],
    }


def _add_tables(page: Page, summary: Mapping[str, Any], facts: Mapping[str, Any]) -> None:
    for phase in ("driving", "learning"):
        if summary["runs"][0][phase]["minutes"]:
            page.heading(f"Each seed, {phase}")
            rows = [[run["seed"], *map(run[phase].get, COLUMNS)] for run in summary["runs"]]
            page.table(["seed", *COLUMNS.values()], rows)
    add_robot_sections(page, facts, [run["seed"] for run in summary["runs"]])
    if facts:
        page.heading("This run")
        page.table(
            ["fact", "value"],
            [row for row in facts.items() if row[0] not in SHOWN_APART],
        )
