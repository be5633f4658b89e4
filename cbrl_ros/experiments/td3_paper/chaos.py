"""What the paper leaves open: how chaotic the reservoir is, and the whole loop with its world."""

import numpy as np

from cbrl_ros.experiments.claims import Claim, bootstrap
from cbrl_ros.experiments.findings import Findings, Plot
from cbrl_ros.experiments.td3_paper.measures import positive
from cbrl_ros.experiments.td3_paper.study import CBRL, ORDERED, STRONG, Setup, Sweeps
from cbrl_ros.report.goal_figures import TRAINING_AXIS, draw_band
from cbrl_ros.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, new_figure

EDGE = 0.05
WEAK = Setup("goal", 1.6)
OVER_LEARNING = {ORDERED: GREEN, WEAK: PURPLE, CBRL: BLUE, STRONG: RED}
EXPONENT = "largest exponent per step"
NOTE = (
    "The paper did not measure these; the claims are its assumptions and its closing hypothesis. "
    "Above 0, small differences grow. The reservoir alone has no input. The closed loop is the "
    "agent's position and reservoir together."
)


def lyapunov(study: Sweeps) -> Findings:
    alone, loop = (study.values(CBRL, name) for name in ("reservoir_exponent", "loop_exponent"))
    claims = [
        Claim(
            "The reservoir alone is ordered below g = 1.",
            "exponent at g = 0.8",
            bootstrap(study.last(ORDERED, "reservoir_exponent")),
            below=0,
        ),
        positive("It is chaotic at g = 2.2.", "exponent", alone[:, -1]),
        positive(
            "The closed loop needs a larger g to be chaotic than the reservoir alone.",
            "exponent at g = 1.6 after learning, reservoir alone minus closed loop",
            study.last(WEAK, "reservoir_exponent") - study.last(WEAK, "loop_exponent"),
        ),
        Claim(
            "At g = 2.2, where it learns, the closed loop is at the edge of chaos.",
            "exponent after learning",
            bootstrap(loop[:, -1]),
            above=-EDGE,
            below=EDGE,
        ),
        positive(
            "The closed loop grows more ordered as it learns.",
            "exponent at g = 2.2, before learning minus after",
            loop[:, 0] - loop[:, -1],
        ),
    ]
    return Findings(claims, [_plot(study)], NOTE)


def _plot(study: Sweeps) -> Plot:
    figure, tests = new_figure(9, 3), study.tests("goal")
    against_g, over_learning = figure.subplots(1, 2)
    # At g = 0 the reservoir forgets at once, and its exponent is minus infinity.
    setups = [setup for setup in study.against_g("goal") if setup.g]
    for label, measure, test, colour in [
        ("reservoir alone", "reservoir_exponent", 0, GREY),
        ("closed loop, untrained", "loop_exponent", 0, ORANGE),
        ("closed loop, trained", "loop_exponent", -1, BLUE),
    ]:
        means = [study.values(setup, measure)[:, test].mean() for setup in setups]
        against_g.plot([setup.g for setup in setups], means, ".-", color=colour, label=label)
    against_g.set(xlabel="spectral radius g", ylabel=EXPONENT)
    against_g.legend(loc="lower right")
    for setup, colour in OVER_LEARNING.items():
        values = study.values(setup, "loop_exponent")
        draw_band(over_learning, np.divide(tests, 1000), values, colour, f"g = {setup.g:g}")
    over_learning.set(xlabel=TRAINING_AXIS, ylabel="closed loop's exponent")
    figure.legend(*over_learning.get_legend_handles_labels(), loc="outside right center")
    for axes in (against_g, over_learning):
        axes.axhline(0, color="black", lw=0.5)
    rows = [
        (setup.g, step, len(loop), alone.mean(), alone.std(), loop.mean(), loop.std())
        for setup in sorted({*setups, *OVER_LEARNING})
        for step, alone, loop in zip(
            tests,
            study.values(setup, "reservoir_exponent").T,
            study.values(setup, "loop_exponent").T,
            strict=True,
        )
    ]
    header = ("g", "training_steps", "seeds", "alone", "alone_deviation", "loop", "loop_deviation")
    caption = "Largest Lyapunov exponents: means over seeds, and a band of one standard deviation."
    return Plot("lyapunov", caption, figure, header, rows)
