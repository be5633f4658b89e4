"""Experiment 1 and Figure 3: does the critic predict the penalty?"""

import numpy as np

from cbrl_ros.experiments.claims import Claim, bootstrap, share
from cbrl_ros.experiments.esn_paper.figures import figure_3
from cbrl_ros.experiments.esn_paper.measures import (
    PredictionScore,
    by_episode,
    lead,
    prediction_score,
)
from cbrl_ros.experiments.esn_paper.records import AlleyRecord
from cbrl_ros.experiments.esn_paper.study import RULES, EsnStudy, draw_quartiles
from cbrl_ros.experiments.findings import Findings, Plot
from cbrl_ros.report.page import new_figure

LEAD_S = 0.2
GOOD_FIT = 0.85
NOTE = (
    "The lead is how long before an episode's first penalty Ĵ falls through half of its swing. A "
    "bad fit can lead too, so R² against the true return goes with it. Both come from frozen "
    "episodes. The paper names recursive least squares (RLS) as one possible rule."
)


def findings(study: EsnStudy) -> Findings:
    runs = {rule: study.run(f"Experiment 1, {rule}", **changes) for rule, changes in RULES.items()}
    claims, rows = [], []
    for rule, records in runs.items():
        scores = [prediction_score(record) for record in records]
        rows += [(rule, c.seed, *score) for c, score in zip(records, scores, strict=True)]
        leads, _, fits = np.array(scores).T
        claims += [
            Claim(
                f"{rule}: six neurons predict the penalty before the threshold is crossed.",
                f"share of seeds that lead by {LEAD_S} s or more",
                share(leads >= LEAD_S),
                above=0.9,
                form=".2f",
            ),
            Claim(
                f"{rule}: the critic estimates the discounted penalty.",
                "median R²",
                bootstrap(np.nan_to_num(fits), np.median),
                above=GOOD_FIT,
                form=".2f",
            ),
        ]
    figure = new_figure(9, 3)
    for axes, column, label in zip(figure.subplots(1, 2), (2, 4), ("lead (s)", "R²"), strict=True):
        for rule in runs:
            values = np.sort(np.fmax([row[column] for row in rows if row[0] == rule], -np.inf))
            axes.step(values, np.linspace(1, 0, len(values), endpoint=False), label=rule)
        axes.set(xlabel=label, ylabel="share of seeds with at least this")
    axes.set_xlim(-0.5, 1)
    axes.legend()
    plots = [
        *(
            figure_3(name, runs[rule][0], f"Experiment 1 with {rule}")
            for name, rule in zip(("fig3a", "fig3b"), runs, strict=False)
        ),
        _growth(runs),
        Plot(
            "fig3d", "All seeds, frozen.", figure, ("rule", "seed", *PredictionScore._fields), rows
        ),
    ]
    return Findings(claims, plots, NOTE)


def _growth(runs: dict[str, list[AlleyRecord]]) -> Plot:
    figure, rows = new_figure(6, 2.8), []
    axes = figure.subplots()
    for rule, records in runs.items():
        leads = by_episode(records, lambda record, rows: lead(record, record.steps.value, rows))
        quartiles = draw_quartiles(axes, leads, rule)
        rows += [(rule, number, *row) for number, row in enumerate(quartiles.T, 1)]
    axes.set_ylabel("lead (s)")
    axes.legend()
    caption = "The lead in each episode: median and quartiles. γ reaches 0.9 in episode 19."
    return Plot("fig3c", caption, figure, ("rule", "episode", "q1_s", "median_s", "q3_s"), rows)
