"""What a page tells of a real robot: sensed walls, its link and motion, and the guard's holds."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from cbrl_ros.report.page import GREY, Page

SHOWN_APART = ("motion", "link", "holds", "left_out_of_world")
SENSED = " Grey dots are where its sensors had echoes."
STARTING_S = 5.0
MOTION = {
    "delay": "delay with lag (s)",
    "delay_deviation": "its deviation (s)",
    "lag": "lag (s)",
    "left_gain": "left gain",
    "right_gain": "right gain",
    "dead_band": "dead band (m/s)",
}
LINK = {"delay": "mean age on arrival (s)", "jitter": "jitter (s)", "loss": "share lost"}


def draw_walls(axes: Axes, walls: Any) -> None:
    axes.plot(walls.real, walls.imag, ".", color=GREY, markersize=1.5, zorder=1)


def _is_worth_telling(hold: Mapping[str, Any]) -> bool:
    """Every run begins with short waits for its topics and nodes."""
    return bool(hold["interruptions_s"] or hold["at_end"] or hold["seconds"] > STARTING_S)


def add_robot_sections(
    page: Page, facts: Mapping[str, Any], seeds: Sequence[int] = (), prefix: str = ""
) -> None:
    if holds := list(filter(_is_worth_telling, facts.get("holds") or ())):
        page.heading(f"{prefix}When the guard held the robot")
        rows = [(hold["reason"], hold["times"], f"{hold['seconds']:.1f}") for hold in holds]
        page.table(["why", "times", "in all (s)"], rows)
    if link := facts.get("link"):
        page.heading(f"{prefix}The link, as the ranges came over it")
        page.table(list(LINK.values()), [[link.get(key) for key in LINK]])
    if models := facts.get("motion"):
        page.heading(f"{prefix}How the wheels followed the commands")
        figures = [[round(model[key], 3) for key in MOTION] for model in models]
        if len(seeds) > 1:
            rows_by_seed = [[seed, *row] for seed, row in zip(seeds, figures, strict=True)]
            page.table(["seed", *MOTION.values()], rows_by_seed)
        else:
            page.table(list(MOTION.values()), figures)
