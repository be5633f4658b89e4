"""Repeats the papers' experiments, and writes their figures, data and verdicts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

from cbrl_ros.experiments.claims import Claim
from cbrl_ros.experiments.entries import select
from cbrl_ros.experiments.findings import Plot, Request
from cbrl_ros.experiments.resuming import resumable_folder
from cbrl_ros.files import write_atomically, write_yaml
from cbrl_ros.report.csv_file import write_csv
from cbrl_ros.report.page import Page
from cbrl_ros.results import REPORT, SETTINGS, write_summary

COLUMNS = ("entry", "claim", "measured", "criterion", "verdict")
METHOD = (
    "Each claim is turned into one quantity and a criterion. Brackets hold a 95% confidence "
    "interval and the number of seeds. A claim is reproduced when the whole interval meets the "
    "criterion, not reproduced when none of it does, and inconclusive otherwise."
)


def reproduce(
    names: Sequence[str],
    request: Request,
    out: str | Path | None = None,
    announce: Callable[[str], object] = print,
) -> tuple[Path, list[dict[str, Any]]]:
    """Gives the result folder and the claims. After a kill, the same call carries on."""
    chosen = [(paper, entries, import_module(paper.module)) for paper, entries in select(names)]
    command = {
        "entries": [entry for _, entries, _ in chosen for entry in entries],
        "scale": request.scale,
        "seeds": None if request.seeds is None else list(request.seeds),
    }
    with resumable_folder(out, "reproduce", command) as (folder, work):
        request = replace(request, work=work)
        write_yaml(folder / SETTINGS, command)
        minutes = sum(module.minutes(entries, request) for _, entries, module in chosen)
        announce(
            f"This will take about {_duration(minutes)}, into {folder}. "
            "If it is stopped, the same command carries on."
        )
        page, claims = Page("The papers' experiments, repeated"), []
        page.text(f"Scale: {request.scale}. {METHOD}")
        for paper, entries, module in chosen:
            page.heading(paper.title)
            for entry, findings in zip(entries, module.reproduce(entries, request), strict=True):
                rows = [_row(entry, claim, request) for claim in findings.claims]
                claims += rows
                page.heading(f"{entry}: {paper.entries[entry]}")
                if findings.note:
                    page.text(findings.note)
                if rows:
                    page.table(COLUMNS[1:], ([row[name] for name in COLUMNS[1:]] for row in rows))
                for plot in findings.plots:
                    page.image(_save(plot, folder), "image/png", plot.caption)
        page.write(folder / REPORT)
        write_summary(folder, command | {"claims": claims})
    return folder, claims


def _row(entry: str, claim: Claim, request: Request) -> dict[str, Any]:
    return {
        "entry": entry,
        "claim": claim.claim,
        "measured": claim.measured,
        "criterion": claim.criterion,
        # A trial is shorter than the experiment that the claim is about.
        "verdict": "inconclusive" if request.scale == "trial" else claim.verdict,
        "value": claim.estimate.value,
        "interval": [claim.estimate.low, claim.estimate.high],
        "count": claim.estimate.count,
    }


def _save(plot: Plot, folder: Path) -> bytes:
    write_csv(folder / f"{plot.name}.csv", plot.columns, plot.rows)
    picture = BytesIO()
    plot.figure.savefig(picture, format="png")
    write_atomically(folder / f"{plot.name}.png", picture.getvalue())
    return picture.getvalue()


def _duration(minutes: float) -> str:
    if minutes >= 120:
        return f"{minutes / 60:.0f} hours"
    return f"{minutes:.0f} minutes" if minutes >= 1.5 else "a minute"
