"""summary.json and report.html of a run, in any simulator or on a robot."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from cbrl_ros.report.animation import SPEED_UP, animate
from cbrl_ros.report.page import Page
from cbrl_ros.report.run_figures import learning_figure, paths_figure, prediction_figure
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
MOTION = {
    "delay": "delay with lag (s)",
    "delay_deviation": "its deviation (s)",
    "lag": "lag (s)",
    "left_gain": "left gain",
    "right_gain": "right gain",
    "dead_band": "dead band (m/s)",
}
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
    write_summary(folder, summary)

    page = Page(f"{profile.name} in {world.name}" if world else profile.name)
    for line in describe(summary, profile).splitlines():
        page.text(line)
    for notice in notices:
        page.text(notice)
    if min(map(len, traces.values())) > 1:
        _add_pictures(page, world, profile, traces, learning_steps, discount)
    _add_tables(page, summary, facts)
    page.write(folder / REPORT)
    return summary


def describe(summary: Mapping[str, Any], profile: Profile) -> str:
    """The result in a few lines, for the terminal."""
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
    return "\n".join(lines) or "The run ended before its first step."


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
) -> None:
    seed, trace = next(iter(traces.items()))
    page.heading(f"Seed {seed}")
    if world and (moving := moving_obstacles(floor_of(world, profile.radius), profile, seed)):
        world = replace(world, moving=moving)
        page.text("Moving obstacles are not shown, but their paths are, as dotted lines.")
    if world and world.visible:
        page.text("Among the paths, what the body can hit and the sensors miss is drawn paler.")
    page.image(
        animate(_clips(trace, learning_steps, profile), world, profile),
        "image/svg+xml",
        f"At {SPEED_UP} times real speed. The robot is orange while it is penalised for being "
        "near an obstacle; a red dot marks a stop by the guard.",
    )
    phases = {"Learning": trace[:learning_steps], "Driving, frozen": trace[learning_steps:]}
    page.figure(
        paths_figure({name: part for name, part in phases.items() if len(part)}, world, profile),
        f"Paths{'' if world else ', by odometry'}. Red dots are guard stops; crosses are contacts.",
    )
    if trace.value.any():
        page.figure(
            prediction_figure(trace[: learning_steps or None], profile.period, discount),
            f"The end of {'learning' if learning_steps else 'the run'}. The prediction dips "
            "before the penalty comes, and the actor then steers to avoid it. The critic's "
            "penalty begins a margin before the scored one. Red lines are guard stops.",
        )
    page.heading("Learning curve")
    band = " The band spans the middle 80% of seeds." if len(traces) > 1 else ""
    page.figure(
        learning_figure(list(traces.values()), learning_steps, profile.period),
        "Exploration falls while the predictions are good, and rises when they are not. "
        f"Learning is frozen in the grey part.{band}",
    )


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
    if models := facts.get("motion"):
        page.heading("What each robot measured of its own motion")
        runs = zip(summary["runs"], models, strict=True)
        rows = [[run["seed"], *(round(model[key], 3) for key in MOTION)] for run, model in runs]
        page.table(["seed", *MOTION.values()], rows)
    if facts:
        page.heading("This run")
        page.table(
            ["fact", "value"],
            [row for row in facts.items() if row[0] not in ("left_out_of_world", "motion")],
        )
