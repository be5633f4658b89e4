"""The slow chaotic steering that keeps a robot from repeating one lap."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from cbrl_ros.arrays import Flags, Floats

StyleName = Literal["yielding", "stubborn"]
STYLE_NAMES = get_args(StyleName)

DRIFT_STEPS = 20
FIRST_FULL_DRIFT, FULL_DEVIATIONS = 0.45, 1.3
UNEASE_STEPS, HABIT_STEPS = 100, 25
ATTENTION = 2.7  # how much urgency stills it


class Style(NamedTuple):
    at_ease: float  # its share of the largest size where no trouble has been foreseen
    full_unease: float  # the mean urgency that brings the wander to its largest
    wariness: float  # how much concern stills it
    concern_floor: float  # a foreseen penalty that gives no concern
    concern_fading: float
    fed_up: float  # the mean urgency that ends wariness
    boredom: float  # how much a turn that has been kept up weakens
    deference: float  # how much it gives way where the critic's slope is against it
    evening: float  # how fast it adapts to the size of its chaos, which varies eightfold by seed


STYLES = np.array(
    [
        Style(0.03, 0.11, 30, 0.16, 0.72, 2.1, 1.8, 4, 0.008),
        Style(0.23, 0.4, 12, 0.1, 0.85, 0.21, 0, 0, 0),
    ]
)


class Wander:
    """Smoothed chaos. It is small just after trouble was foreseen, whose cause may now be out of
    sight, and large after a long uneasy stretch, so that a cramped lap is left.
    """

    def __init__(self, count: int, pace: float) -> None:
        self._pace = pace
        self.drift, self._concern, self._unease, self._habit, self._turn = np.zeros((5, count))
        self._deference = np.zeros(count)
        self._full_square = np.full(count, FIRST_FULL_DRIFT**2)

    def step(self, chaos: Floats, value: Floats, size: Floats, styles: Floats) -> None:
        """`styles` are places in `STYLE_NAMES`."""
        style = Style(*STYLES[styles.astype(int)].T)
        self.drift += (chaos - self.drift) / DRIFT_STEPS
        square = (FULL_DEVIATIONS * self.drift) ** 2
        self._full_square += style.evening * (square - self._full_square)
        lean = (self.drift / np.sqrt(self._full_square)).clip(-1, 1)
        faded = style.concern_fading**self._pace * self._concern
        self._concern = np.fmax(faded, np.minimum(-value - style.concern_floor, 1))
        wariness = style.wariness * self._concern * np.maximum(1 - self._unease / style.fed_up, 0)
        share = np.minimum(style.at_ease + self._unease / style.full_unease, 1) / (1 + wariness)
        turn = share * (lean - style.boredom * self._habit)
        self._habit += (turn - self._habit) / HABIT_STEPS
        self._turn = size * turn
        self._deference = style.deference * np.sign(turn) / self._pace

    def turn(self, urgency: Floats, slope: Floats) -> Floats:
        """`slope` is that of the critic's value, by the turn."""
        resistance = np.maximum(-slope * self._deference, 0)
        turn: Floats = self._turn / (1 + urgency * ATTENTION + resistance)
        return turn

    def felt(self, urgency: Floats, sound: Flags) -> None:
        self._unease += np.where(sound, urgency - self._unease, 0.0) / UNEASE_STEPS
