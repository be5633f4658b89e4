"""The record of one robot's run, and the figures that summary.json gives for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from statistics import fmean
from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.jumps import jumps_in
from cbrl_ros.robot.profile import Profile
from cbrl_ros.worlds.floor import CELL_M, Floor

WINDOW_S = 3.0
GOOD_COVERAGE = 0.3
GOOD_AREA_M2 = 1.5  # will do on a floor of over 5 m², where a few minutes cannot cover 30%
FULL_DRIVE_M = 36.0  # a drive that cannot be so long, even at top speed, needs less area
GOOD_SPEED = 0.4  # of the driving speed


@dataclass(frozen=True)
class Trace:
    """One row for each control step, taken as the step began."""

    pose: Floats  # (steps, 3): the simulator's true pose
    touching: Flags  # the step ended against an obstacle
    stopped: Flags  # the guard stopped the robot
    penalty: Floats
    reward: Floats
    value: Floats
    exploration: Floats

    def __len__(self) -> int:
        return len(self.pose)

    def __getitem__(self, steps: Any) -> "Trace":
        return Trace(*(getattr(self, field.name)[steps] for field in fields(self)))


def score_run(
    seed: int, trace: Trace, learning_steps: int, period: float, floor: Floor | None
) -> dict[str, Any]:
    """One entry of summary.json's `runs`. With no floor, as on a robot, contacts and coverage
    are unknown, and None.
    """
    learning, driving = trace[:learning_steps], trace[learning_steps:]
    return {
        "seed": seed,
        "learning": score_phase(learning, period, floor),
        "driving": score_phase(driving, period, floor),
    }


def score_phase(trace: Trace, period: float, floor: Floor | None) -> dict[str, Any]:
    points = trace.pose[:, :2].astype(float)
    speeds = net_speeds(points, period)
    coverage = floor.coverage(points) if floor else 0.0
    return {
        "minutes": round(len(trace) * period / 60, 6),
        "distance_m": float(np.linalg.norm(_moves(points, period), axis=1).sum()),
        "net_speed_mps": float(speeds.mean()) if len(speeds) else 0.0,
        "contacts": int(contact_starts(trace.touching).sum()) if floor else None,
        "guard_stops": int(trace.stopped.sum()),
        "penalised_fraction": float((trace.penalty < 0).mean()) if len(trace) else 0.0,
        "mean_reward": float(trace.reward.mean()) if len(trace) else 0.0,
        "coverage": coverage if floor else None,
        "covered_m2": coverage * float(floor.free_cells.sum()) * CELL_M**2 if floor else None,
        "left_world": bool(floor.is_outside(points).any()) if floor else None,
    }


def mean_scores(scores: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Of each figure that is known."""
    return {k: fmean(s[k] for s in scores) for k, v in scores[0].items() if v is not None}


def nearness_penalty(ranges: Floats, profile: Profile) -> Floats:
    """The paper's utility U = Σ min(0, d - threshold), in thresholds."""
    penalty: Floats = np.minimum(ranges / profile.penalty_distance - 1, 0).sum(axis=-1)
    return penalty


def net_speeds(points: Floats, period: float) -> Floats:
    """Straight-line speed over each 3 s window, so that spinning scores nothing.

    A shorter run is one window.
    """
    steps = max(1, min(round(WINDOW_S / period), len(points) - 1))
    driven = _moves(points, period).cumsum(axis=0)
    speeds: Floats = np.linalg.norm(driven[steps:] - driven[:-steps], axis=-1) / (steps * period)
    return speeds


def _moves(points: Floats, period: float) -> Floats:
    moves: Floats = np.diff(points, axis=0, prepend=points[:1])
    moves[jumps_in(moves, period)] = 0
    return moves


def contact_starts(touching: Flags) -> Flags:
    return np.diff(touching.astype(np.int8), axis=0, prepend=0) > 0


def good_area(minutes: float, top_speed: float) -> float:
    return GOOD_AREA_M2 * min(1.0, 60 * minutes * top_speed / FULL_DRIVE_M)


def drives_well(driving: dict[str, Any], top_speed: float) -> bool:
    """At most one contact or guard stop, enough coverage, and a net 40% of the top speed.

    `top_speed` is what the guard allowed.
    """
    return bool(
        driving["contacts"] + driving["guard_stops"] <= 1
        and not driving.get("left_world")
        and (
            driving["coverage"] is None
            or driving["coverage"] >= GOOD_COVERAGE
            or driving["covered_m2"] >= good_area(driving["minutes"], top_speed)
        )
        and driving["net_speed_mps"] >= GOOD_SPEED * top_speed
    )
