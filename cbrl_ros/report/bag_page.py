"""summary.json, report.html and the CSV files of one or more bags."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cbrl_ros.bags.analysis import Analysis
from cbrl_ros.bags.predictions import Predictions
from cbrl_ros.report import bag_figures
from cbrl_ros.report.bag_tables import write_tables
from cbrl_ros.report.bag_verdict import bag_verdict
from cbrl_ros.report.page import Page
from cbrl_ros.report.robot_sections import SENSED, add_robot_sections
from cbrl_ros.results import REPORT, write_summary

MAX_BAGS = 16  # keeps the page under 10 MB
LISTED = 20
LISTED_ROWS = 300
LONGEST_TEXT = 200
FIGURES = {
    "robot": "Robot",
    "duration_s": "Duration (s)",
    "distance_m": "Path (m)",
    "min_range_m": "Nearest range (m)",
    "near_misses": "Near misses",
    "guard_stops": "Guard stops",
}
TIMING = (
    "Topic",
    "Type",
    "Messages",
    "Rate (Hz)",
    "Gaps",
    "Longest interval (s)",
    "Median delay (s)",
    "Longest delay (s)",
    "Stamps",
)


def write_bag_results(
    folder: Path, analyses: Sequence[Analysis], facts: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """For several bags, the summary has their totals, and each one's own under `bags`."""
    verdicts = [bag_verdict(analysis) for analysis in analyses]
    pairs = zip(analyses, verdicts, strict=True)
    summaries = [each.summary | {"verdict": verdict._asdict()} for each, verdict in pairs]
    several = len(analyses) > 1
    page = Page(f"{len(analyses)} bags compared" if several else f"Bag {analyses[0].drive.path}")
    if several:
        _compare(page, analyses, summaries)
    else:
        page.table(list(FIGURES.values()), [[summaries[0][name] for name in FIGURES]])
    for number, analysis in enumerate(analyses, 1):
        if several:
            page.heading(f"Bag {number}: {analysis.drive.path}")
        prefix = f"Bag {number}: " if several else ""
        page.verdict(verdicts[number - 1], prefix)
        _show_bag(page, analysis, prefix)
        write_tables(folder, analysis, f"bag{number}_" if several else "")
    page.write(folder / REPORT)
    summary = {**(facts or {}), **(_totals(summaries) if several else summaries[0])}
    write_summary(folder, summary)
    return summary


def describe_bag(analysis: Analysis) -> str:
    """The result in a few lines, for the terminal."""
    summary = analysis.summary
    figures = {
        "duration_s": "{:.1f} s",
        "distance_m": "a path of {:.2f} m",
        "min_range_m": "nearest range {:.3f} m",
        "near_misses": "{} near misses",
        "guard_stops": "{} guard stops",
    }
    found = [text.format(summary[k]) for k, text in figures.items() if summary[k] is not None]
    lines = [f"{summary['bag']}: {', '.join(found)}", _chosen(analysis), *analysis.notes]
    lines += [line for line in bag_verdict(analysis).lines if line not in lines]
    return "\n  ".join(
        lines + [f"{who}: {_describe_predictions(f)}" for who, f in _critics(analysis)]
    )


def _totals(summaries: Sequence[dict[str, Any]]) -> dict[str, Any]:
    totals: dict[str, Any] = {}
    for name, total in (("duration_s", sum), ("distance_m", sum), ("min_range_m", min)):
        known = [summary[name] for summary in summaries if summary[name] is not None]
        totals[name] = total(known) if known else None
    return totals | {"bags": list(summaries)}


def _compare(page: Page, analyses: Sequence[Analysis], summaries: Sequence[dict[str, Any]]) -> None:
    rows = []
    for number, summary in enumerate(summaries, 1):
        critic = summary["policy"] or summary["recorded_critic"] or {}
        figures = [summary[name] for name in FIGURES]
        rows.append([number, *figures, critic.get("median_lead_s")])
    page.table(["Bag", *FIGURES.values(), "Lead time (s)"], rows)
    page.table(["Bag", "Where"], enumerate((summary["bag"] for summary in summaries), 1))
    paths = [(f"bag {n}", each.trajectory) for n, each in enumerate(analyses, 1) if each.trajectory]
    if paths:
        page.figure(bag_figures.paths_figure(paths), "Each path, in its own odometry's frame.")


def _show_bag(page: Page, analysis: Analysis, prefix: str) -> None:
    drive = analysis.drive
    for line in (_chosen(analysis), *analysis.notes[:LISTED_ROWS]):
        page.text(line)
    if analysis.trajectory and len(analysis.trajectory.time):
        page.heading(f"{prefix}Path")
        caption = "By the odometry." + SENSED * bool(len(analysis.body.walls.points))
        page.figure(bag_figures.path_figure(analysis, analysis.trajectory), caption)
    if drive.ranges:
        page.heading(f"{prefix}Ranges")
        origin = "the rim of the body" if drive.choice.profile else "each sensor"
        caption = f"Measured from {origin}. White is a gap or an invalid reading."
        page.figure(bag_figures.ranges_figure(analysis), caption)
    if drive.commands or drive.odometry:
        page.heading(f"{prefix}Commands")
        page.figure(bag_figures.motion_figure(analysis), "What was asked, and what the robot did.")
    add_robot_sections(page, analysis.summary, prefix=prefix)
    if analysis.body.motion and not drive.choice.profile:
        page.text("The robot is not known, so its wheels were taken to be 0.3 m apart.")
    page.heading(f"{prefix}Near misses and guard stops")
    _show_events(page, analysis)
    page.heading(f"{prefix}Prediction")
    for who, predictions in _critics(analysis):
        page.text(f"{who}: {_describe_predictions(predictions)}")
        caption = (
            "A warning is a prediction below nine tenths of those made far from any penalty. The "
            "lead time runs to a penalty from the start of a warning that came or lasted to "
            "within half a second of it."
        )
        page.figure(bag_figures.predictions_figure(predictions), caption)
    if not _critics(analysis):
        page.text("No critic was recorded. Give --policy to see what one would have predicted.")
    page.heading(f"{prefix}Topics")
    page.text("A delay runs from a message's stamp to its recording. topics.csv has every topic.")
    page.table(TIMING, [_short(timing) for timing in drive.timings[:LISTED_ROWS]])
    if drive.run:
        page.heading(f"{prefix}Settings of the run")
        page.table(["Setting", "Value"], [(k, str(v)) for k, v in drive.run.settings.items()])


def _show_events(page: Page, analysis: Analysis) -> None:
    misses, events = analysis.near_misses, analysis.drive.guard_events
    if analysis.drive.ranges:
        listed = f" These are the {LISTED} nearest." if len(misses) > LISTED else ""
        page.text(f"Times that a range fell below {analysis.near:g} m: {len(misses)}.{listed}")
    if misses:
        nearest = sorted(misses, key=lambda miss: miss.nearest_m)[:LISTED]
        page.table(
            ["At (s)", "Lasted (s)", "Nearest (m)", "Sensor"],
            [(f"{m.nearest_at_s:.1f}", m.duration_s, m.nearest_m, m.sensor) for m in nearest],
        )
    if analysis.stops is None:
        page.text("No guard was recorded.")
        return
    listed = f" These are its first {LISTED_ROWS} events." if len(events) > LISTED_ROWS else ""
    page.text(f"Stops by the guard: {len(analysis.stops)}.{listed}")
    rows = [_short((f"{time:.1f}", text)) for time, text in events[:LISTED_ROWS]]
    page.table(["At (s)", "Guard's event"], rows)


def _chosen(analysis: Analysis) -> str:
    choice = analysis.drive.choice
    parts = [f"{role} {', '.join(names) or 'none'}" for role, names in choice.names.items()]
    robot = f"robot {choice.profile.name}" if choice.profile else "robot unknown"
    return f"Chose: {'; '.join([*parts, robot])}."


def _critics(analysis: Analysis) -> list[tuple[str, Predictions]]:
    critics = {"The recorded critic": analysis.recorded, "The policy": analysis.of_policy}
    return [(who, predictions) for who, predictions in critics.items() if predictions]


def _describe_predictions(predictions: Predictions) -> str:
    found = predictions.summary
    parts = [f"{found['penalties']} penalt{'y' if found['penalties'] == 1 else 'ies'} began"]
    if found["median_lead_s"] is not None:
        parts.append(
            f"it warned of {found['warned_fraction']:.0%}, with a median lead time of "
            f"{found['median_lead_s']:.1f} s"
        )
    if found["correlation"] is not None:
        parts.append(f"correlation with what followed {found['correlation']:.2f}")
    return f"{'; '.join(parts)}."


def _short(row: Sequence[object]) -> list[object]:
    return [cell[:LONGEST_TEXT] if isinstance(cell, str) else cell for cell in row]
