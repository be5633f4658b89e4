"""The result files of one experiment that ran through the nodes."""

from collections.abc import Mapping
from math import isnan
from pathlib import Path
from typing import Any

from cbrl_ros.experiments.esn_paper.figures import figure_3, figure_4
from cbrl_ros.experiments.esn_paper.measures import prediction_score, turn
from cbrl_ros.experiments.esn_paper.records import AlleyRecord
from cbrl_ros.report.csv_file import write_csv
from cbrl_ros.report.page import Page
from cbrl_ros.results import REPORT, write_summary
from cbrl_ros.sim.scoring import contact_starts

STEPS = "steps.csv"


def write_results(folder: Path, record: AlleyRecord, facts: Mapping[str, Any]) -> str:
    """Gives the outcome in a sentence. `facts` go into the summary."""
    experiment = record.experiment
    first, title = (
        experiment.settings.experiment == 1,
        f"Experiment {experiment.settings.experiment}",
    )
    scores = (
        (prediction_score(record) if first else turn(record))._asdict() if record.frozen else {}
    )
    run = {
        "seed": record.seed,
        "episodes": record.ended,
        "guard_stops": int(record.steps.stopped.sum()),
        "contacts": None if record.touching is None else int(contact_starts(record.touching).sum()),
        **{name: None if isnan(value) else value for name, value in scores.items()},
    }
    outcome = _outcome(record, run)
    page = Page(f"Anticipation: {title}")
    page.text(outcome)
    page.table(list(run), [list(run.values())])
    if record.episodes:
        plot = (figure_3 if first else figure_4)("", record, title)
        page.figure(plot.figure, plot.caption)
        write_csv(folder / STEPS, plot.columns, plot.rows)
    if record.touching is None:
        page.text("Positions are the robot's own estimate, and contacts are unknown.")
    page.write(folder / REPORT)
    about = {"experiment": experiment.settings.experiment, "robot": experiment.profile.name}
    write_summary(folder, {**about, **facts, "complete": bool(record.frozen), "runs": [run]})
    return outcome


def _outcome(record: AlleyRecord, run: Mapping[str, Any]) -> str:
    if not record.frozen:
        return f"The run ended after {record.ended} of {record.experiment.total} episodes."
    if "lead_s" in run:
        lead, fit = _shown(run["lead_s"], " s"), _shown(run["r_squared"])
        return f"Lead of the predicted penalty: {lead}. R² against the true return: {fit}."
    near, far = _shown(run["gap_near_start_m"], " m"), _shown(run["gap_far_start_m"], " m")
    verdict = "turns properly" if run["proper"] else "does not turn properly"
    return (
        f"The robot {verdict}. Distance of its turn from the wall: {near} from the near start, "
        f"{far} from the far one."
    )


def _shown(value: float | None, unit: str = "") -> str:
    return "none" if value is None else f"{value:.2f}{unit}"
