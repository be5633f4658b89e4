"""Figures 5 to 7 and 14: what the four actors learn while the goal stays."""

from cbrl_ros.experiments.claims import Claim, bootstrap
from cbrl_ros.experiments.findings import Findings
from cbrl_ros.experiments.td3_paper import plots
from cbrl_ros.experiments.td3_paper.measures import (
    HARDLY_ANY,
    MOST,
    bypass_ratio,
    larger,
    positive,
    success,
)
from cbrl_ros.experiments.td3_paper.plots import Strip
from cbrl_ros.experiments.td3_paper.study import CBRL, MLP, ORDINARY, RANDOM, Sweeps

TOP_START_AND_TWIN = [4, 12]


def figure_5(study: Sweeps) -> Findings:
    claims = [
        success("TD3-CBRL learns the task with no random noise.", study, CBRL, above=MOST),
        success("An MLP without noise fails.", study, MLP, below=HARDLY_ANY),
        success("Ordinary TD3 learns the task.", study, ORDINARY, above=MOST),
    ]
    return Findings(claims, [plots.learning_curves("fig5", study, [CBRL, MLP, ORDINARY])])


def figure_6(study: Sweeps) -> Findings:
    cells = study.values(CBRL, "cells")
    claims = [
        positive(
            "Exploration subsides by itself as learning goes on.",
            "squares entered in an episode, first test minus last",
            cells[:, 0] - cells[:, -1],
        )
    ]
    chaotic, ordinary = (study.last(setup, "succeeded") > 0 for setup in (CBRL, ORDINARY))
    if chaotic.any() and ordinary.any():
        plain, noisy = (study.last(ORDINARY, name)[ordinary] for name in ("steps", "noisy_steps"))
        claims += [
            larger(
                "Ordinary TD3, tested without its noise, goes straighter than TD3-CBRL.",
                "steps to the goal of agents that succeed, TD3-CBRL minus ordinary TD3",
                study.last(CBRL, "steps")[chaotic],
                than=plain,
            ),
            positive(
                "With its noise left on, ordinary TD3 goes less straight.",
                "steps to the goal of agents that succeed, with noise minus without",
                noisy - plain,
            ),
        ]
    strips = [Strip(CBRL), Strip(MLP), Strip(ORDINARY), Strip(ORDINARY, noisy=True)]
    return Findings(claims, [plots.paths("fig6", "The first seed's test paths.", study, strips)])


def figure_7(study: Sweeps) -> Findings:
    quantity = "greatest distance between twin paths before learning"
    chaotic, plain = (bootstrap(study.values(setup, "separation")[:, 0]) for setup in (CBRL, MLP))
    claims = [
        Claim("A shift of 0.002 changes the path of TD3-CBRL.", quantity, chaotic, above=1),
        Claim("It does not change the path of the MLP.", quantity, plain, below=0.1),
    ]
    strips = [Strip(setup, TOP_START_AND_TWIN) for setup in (CBRL, MLP)]
    caption = "The first seed's paths from (10, 18), in blue, and from (10.002, 18.002)."
    return Findings(claims, [plots.paths("fig7", caption, study, strips)])


def figure_14(study: Sweeps) -> Findings:
    claims = [
        success("A random layer learns the task too.", study, RANDOM, above=MOST),
        larger(
            "It learns more slowly than the reservoir.",
            "steps to the goal over all tests, random layer minus reservoir",
            study.values(RANDOM, "steps").mean(axis=1),
            than=study.values(CBRL, "steps").mean(axis=1),
        ),
        Claim(
            "Its bypass weights grow far larger than its other weights.",
            "ratio of their mean sizes",
            bootstrap(bypass_ratio(study, RANDOM)),
            above=2,
        ),
    ]
    return Findings(
        claims,
        [
            plots.learning_curves("fig14a", study, [RANDOM]),
            plots.readouts("fig14b", study, [RANDOM]),
            plots.paths("fig14c", "The first seed's test paths.", study, [Strip(RANDOM)]),
        ],
    )
