"""The result files of one experiment that ran through the nodes."""

from collections.abc import Mapping
from math import isnan
from pathlib import Path
from typing import Any

from cbrl_ros.experiments.esn_paper.course import Course
from cbrl_ros.experiments.esn_paper.figures import figure_3, figure_4
from cbrl_ros.experiments.esn_paper.measures import foresight, turn
from cbrl_ros.report.csv_file import write_csv
from cbrl_ros.report.page import Page
from cbrl_ros.results import REPORT, write_summary
from cbrl_ros.sim.scoring import contact_starts

STEPS = "steps.csv"


def write_results(folder: Path, course: Course, facts: Mapping[str, Any]) -> str:
    """Gives the outcome in a sentence. `facts` go into the summary."""
    experiment = course.experiment
    first, title = (
        experiment.settings.experiment == 1,
        f"Experiment {experiment.settings.experiment}",
    )
    scores = (foresight(course) if first else turn(course))._asdict() if course.frozen else {}
    run = {
        "seed": course.seed,
        "episodes": course.ended,
        "guard_stops": int(course.steps.stopped.sum()),
        "contacts": None if course.touching is None else int(contact_starts(course.touching).sum()),
        **{name: None if isnan(value) else value for name, value in scores.items()},
    }
    outcome = _outcome(course, run)
    page = Page(f"Anticipation: {title}")
    page.text(outcome)
    page.table(list(run), [list(run.values())])
    if course.episodes:
        plot = (figure_3 if first else figure_4)("", course, title)
        page.figure(plot.figure, plot.caption)
        write_csv(folder / STEPS, plot.columns, plot.rows)
    if course.touching is None:
        page.text("Positions are the robot's own estimate, and contacts are unknown.")
    page.write(folder / REPORT)
    about = {"experiment": experiment.settings.experiment, "robot": experiment.profile.name}
    write_summary(folder, {**about, **facts, "complete": bool(course.frozen), "runs": [run]})
    return outcome


def _outcome(course: Course, run: Mapping[str, Any]) -> str:
    if not course.frozen:
        return f"The run ended after {course.ended} of {course.experiment.total} episodes."
    if "lead_s" in run:
        lead, fit = _shown(run["lead_s"], " s"), _shown(run["r_squared"])
        return f"Lead of the foreseen penalty: {lead}. R² against the true return: {fit}."
    near, far = _shown(run["gap_near_start_m"], " m"), _shown(run["gap_far_start_m"], " m")
    verdict = "turns properly" if run["proper"] else "does not turn properly"
    return (
        f"The robot {verdict}. Distance of its turn from the wall: {near} from the near start, "
        f"{far} from the far one."
    )


def _shown(value: float | None, unit: str = "") -> str:
    return "none" if value is None else f"{value:.2f}{unit}"
