"""Experiment 2 and Figure 4: does the robot turn before the penalty?"""

from typing import Any

import numpy as np

from cbrl_ros.experiments.claims import Claim, bootstrap, share
from cbrl_ros.experiments.esn_paper.figures import figure_4
from cbrl_ros.experiments.esn_paper.measures import Turn, by_episode, turn, turning_gap
from cbrl_ros.experiments.esn_paper.records import AlleyRecord
from cbrl_ros.experiments.esn_paper.study import EsnStudy, draw_quartiles
from cbrl_ros.experiments.findings import Findings, Plot
from cbrl_ros.report.page import GREY, new_figure

CORRECTED, PRINTED = "the corrected actor", "the actor as printed"
ACTORS: dict[str, dict[str, Any]] = {
    CORRECTED: {},
    PRINTED: {"actor": "printed"},
    "the printed actor with the other sign": {"actor": "flipped"},
    "the corrected actor and RLS": {"rule": "rls"},
}
COMPARED_EPISODES = 6
SHORT_TRAINING = 10  # episodes
NOTE = (
    "A seed turns properly if, frozen, it turns a right angle with no stop by the guard, from "
    "0.6 m and from 1.0 m, and both turns pass 45° within 0.1 m of the same distance from the "
    "wall. A robot that merely curves fails this."
)


def findings(study: EsnStudy) -> Findings:
    runs = {
        actor: study.run(f"Experiment 2, {actor}", experiment=2, **changes)
        for actor, changes in ACTORS.items()
    }
    turns = {actor: [turn(record) for record in records] for actor, records in runs.items()}
    claims = [
        Claim(
            f"With {actor}, the robot learns to turn away from the wall.",
            "share of seeds that turn properly",
            share([score.proper for score in scores]),
            above=0.7,
            form=".2f",
        )
        for actor, scores in turns.items()
    ]
    full, short = study.settings.episodes, min(SHORT_TRAINING, study.settings.episodes - 1)
    briefly = study.run(f"Experiment 2, {short} episodes", experiment=2, episodes=short)
    claims += [
        Claim(
            f"With {CORRECTED}, after {episodes} episodes, it turns before {event}.",
            f"share of seeds that turn properly, more than {distance:g} m from the wall",
            share([getattr(score, field) for score in scores]),
            above=0.5,
            form=".2f",
        )
        for episodes, scores in ((short, list(map(turn, briefly))), (full, turns[CORRECTED]))
        for event, field, distance in (
            ("the threshold is crossed", "before_threshold", study.profile.penalty_distance),
            ("its IR sensors see the wall", "before_seeing", study.profile.sensor_reach),
        )
    ]
    claims.append(_moves_earlier(runs[CORRECTED]))
    plots = [
        figure_4("fig4a", runs[CORRECTED][0], f"Experiment 2 with {CORRECTED}"),
        figure_4("fig4b", runs[PRINTED][0], f"Experiment 2 with {PRINTED}"),
        _growth(runs),
        _agreement(study, turns),
    ]
    return Findings(claims, plots, NOTE)


def _moves_earlier(records: list[AlleyRecord]) -> Claim:
    """An episode with no turn counts as a turn at the wall."""
    gaps = np.nan_to_num(by_episode(records, turning_gap))
    gaps = gaps[:, : records[0].experiment.settings.episodes]
    early, late = gaps[:, :COMPARED_EPISODES], gaps[:, -COMPARED_EPISODES:]
    return Claim(
        f"With {CORRECTED}, the turn comes earlier as the episodes go by.",
        f"distance of the turn in the last {COMPARED_EPISODES} episodes less that in the first, m",
        bootstrap(late.mean(axis=1) - early.mean(axis=1), np.median),
        above=0,
        form=".2f",
    )


def _growth(runs: dict[str, list[AlleyRecord]]) -> Plot:
    figure, rows = new_figure(9, 3.4), []
    shares, distances = figure.subplots(1, 2)
    for actor, records in runs.items():
        gaps = by_episode(records, turning_gap)
        turned = np.isfinite(gaps).mean(axis=0)
        shares.plot(1 + np.arange(len(turned)), turned, label=actor)
        quartiles = draw_quartiles(distances, gaps, "")
        rows += [(actor, k, *row) for k, row in enumerate(zip(turned, *quartiles, strict=True), 1)]
    shares.set(xlabel="episode", ylabel="share of seeds that turn at all")
    distances.set_ylabel("distance of the turn from the wall (m)")
    figure.legend(loc="outside lower center", ncols=4)
    caption = (
        "Turns in each episode: median and quartiles. The starts alternate, so a zigzag means "
        "that the turn follows the start and not the wall."
    )
    columns = ("actor", "episode", "turned", "q1_m", "median_m", "q3_m")
    return Plot("fig4c", caption, figure, columns, rows)


def _agreement(study: EsnStudy, turns: dict[str, list[Turn]]) -> Plot:
    figure, rows = new_figure(7, 3.2), []
    axes = figure.subplots()
    for actor, scores in turns.items():
        axes.plot(*np.array(scores)[:, 1::-1].T, ".", label=actor, alpha=0.7)
        rows += [(actor, seed, *score) for seed, score in zip(study.seeds, scores, strict=True)]
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    axes.set(xlabel="turn from the start at 1.0 m (m)", ylabel="from the start at 0.6 m (m)")
    axes.set(xlim=(0, 1), ylim=(0, 0.65))
    figure.legend(loc="outside right center")
    caption = (
        "Each seed's two frozen turns, by distance from the wall. Proper ones are on the line."
    )
    return Plot("fig4d", caption, figure, ("actor", "seed", *Turn._fields), rows)
