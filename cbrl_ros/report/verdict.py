"""How a run went and, if badly, the likely causes and what to try, by hand-written rules."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.scoring import GOOD_SPEED, drives_well, mean_scores

Summary = Mapping[str, Any]

GOOD_SHARE = 0.9  # of the seeds, or of the goals
SHORTEST_RUN_S = 10.0
MOST_HELD = 0.1  # of the time
MOST_STOPS, MOST_STOPS_LEARNING = 1.0, 6.0  # a minute
LEARNING_MINUTES = 2.0
LONG_DELAY_S, MOST_LOSS, WEAK_GAIN = 0.35, 0.05, 0.75
BY_A_PERSON = ("disarmed", "emergency", "taken over", "starting")
SLOW_LINK = "Run cbrl_ros on the robot's own computer, or use a cable or a less busy network."
ADVICE = {
    **dict.fromkeys(("silent", "stale", "outage"), SLOW_LINK),
    **dict.fromkeys(("stall", "slip"), "Free the robot, and remove what its sensors cannot see."),
    "no commands": "The computer may be too busy: close other programs.",
    "invalid": "cbrl check names the profile line for such readings.",
}
GOAL_CAUSES = {
    "guard_stop": "ended in a guard stop, so the driver steers too near to obstacles. Train for "
    "longer, and in a world like this one, or compare with --policy follower.",
    "contact": "ended in a contact, so the sensors missed something. See where the crosses lie, "
    "and raise --stop-margin.",
    "missed": "arrived only by the odometry, which had drifted. Give nearer goals, or use a "
    "localiser.",
    "timeout": "ran out of time. If the paths circle, train for longer. If they end at a wall, "
    "the goal may have no way to it.",
    "given_up": "were given up, since the driver got no nearer. See that there is a way.",
    "odometry_jump": "were dropped at a jump of the odometry. Find what resets it.",
}


class Verdict(NamedTuple):
    """`good` is None where the run does not tell."""

    good: bool | None
    text: str
    causes: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        return [self.text, *self.causes]


def run_verdict(summary: Summary, profile: Profile) -> Verdict:
    """By the frozen driving if there was any, and else by the learning."""
    runs = summary["runs"]
    phase = "driving" if runs[0]["driving"]["minutes"] else "learning"
    seconds = 60 * (runs[0]["driving"]["minutes"] + runs[0]["learning"]["minutes"])
    held = tuple(hold_causes(summary.get("holds", []), seconds))
    if not seconds:
        return Verdict(False, "The robot never drove.", held)
    if seconds < SHORTEST_RUN_S and not held:
        return Verdict(None, f"The robot drove for {seconds:.2g} s, which is too short to judge.")
    top_speed = summary.get("top_speed_mps", profile.driving_speed)
    bad = [run[phase] for run in runs if not _went_well(run[phase], phase, top_speed)]
    count = f" in {len(runs) - len(bad)} of {len(runs)} seeds" * (len(runs) > 1)
    if len(bad) <= (1 - GOOD_SHARE) * len(runs) + 1e-9 and not held:
        did = "drove well" if phase == "driving" else "kept moving while it learned"
        return Verdict(True, f"The robot {did}{count}.")
    causes = [*held]
    if bad and seconds >= SHORTEST_RUN_S:
        body = list(body_causes(summary))
        causes += body + list(_driving_causes(mean_scores(bad), summary, top_speed, causes + body))
    text = f"The robot drove well only{count}." if len(bad) < len(runs) else "The run went badly."
    return Verdict(False, text if bad else "The guard cut the robot's driving short.", told(causes))


def goal_verdict(score: Summary, facts: Summary | None = None) -> Verdict:
    held = tuple(hold_causes((facts or {}).get("holds", []), None))
    if not score["goals"]:
        return Verdict(False if held else None, "No attempt at a goal came to an end.", held)
    if score["success"] >= GOOD_SHARE and not held:
        share = "all" if score["success"] == 1 else "nearly all"
        return Verdict(True, f"The robot reached {share} of its goals.")
    endings = sorted(((n, key) for key, n in score["endings"].items() if n), reverse=True)
    causes = [
        f"{n} of {score['goals']} attempts {GOAL_CAUSES[key]}"
        for n, key in endings
        if key in GOAL_CAUSES
    ]
    failed = score["goals"] - score["endings"]["reached"]
    text = f"The robot failed at {failed} of {score['goals']} goals."
    text = text if failed else "The guard cut the robot's driving short."
    return Verdict(False, text, told([*held, *causes, *body_causes(facts or {})]))


def told(causes: Iterable[str]) -> tuple[str, ...]:
    """Those that come of a slow link are one cause, with one piece of advice."""
    causes = list(causes)
    if len(slow := [cause for cause in causes if cause.endswith(SLOW_LINK)]) < 2:
        return tuple(causes)
    signs = "".join(cause.removesuffix(SLOW_LINK) for cause in slow)
    causes[causes.index(slow[0])] = f"The link is poor. {SLOW_LINK} {signs.strip()}"
    return tuple(cause for cause in causes if cause not in slow)


def hold_causes(holds: Sequence[Summary], driven_s: float | None) -> Iterator[str]:
    """A hold counts if it ended the driving or took much of its time, and no person wanted it."""
    for hold in holds:
        if driven_s == 0:
            counts = hold["at_end"]
        else:
            lasting = hold["at_end"] and "guard/arm" in hold["reason"]
            much = driven_s is not None and hold["interruptions_s"] > MOST_HELD * driven_s
            counts = hold["kind"] not in BY_A_PERSON and (lasting or much)
        if counts:
            cause = f"The guard held it for {hold['seconds']:.1f} s: {hold['reason']}."
            yield f"{cause} {ADVICE.get(hold['kind'], '')}".strip()


def body_causes(summary: Summary) -> Iterator[str]:
    """Of one robot, from what it measured of its motion and its link."""
    if (loss := summary.get("link", {}).get("loss", 0)) > MOST_LOSS:
        yield f"{loss:.0%} of the range messages were lost. {SLOW_LINK}"
    if (jitter := summary.get("link", {}).get("jitter", 0)) > LONG_DELAY_S:
        yield f"The ranges come up to {jitter:.2f} s later than usual. {SLOW_LINK}"
    models = summary.get("motion", [])
    for motion in models if len(models) == 1 else ():
        if motion["delay"] > LONG_DELAY_S:
            yield f"The wheels follow a command only after {motion['delay']:.2f} s. {SLOW_LINK}"
        for side in ("left", "right"):
            if (gain := motion[f"{side}_gain"]) < WEAK_GAIN:
                yield (
                    f"The {side} wheel reaches {gain:.0%} of its command. Charge the battery, and "
                    "check the motor and the driver's speed limit."
                )


def _went_well(score: dict[str, Any], phase: str, top_speed: float) -> bool:
    if phase == "driving" and score["contacts"] is not None:
        return drives_well(score, top_speed)
    # Stops are how it learns, and a robot's contacts are not known.
    most = MOST_STOPS if phase == "driving" else MOST_STOPS_LEARNING
    slowest = GOOD_SPEED * top_speed / (1 if phase == "driving" else 2)
    return bool(
        not (score["contacts"] or score.get("left_world"))
        and score["guard_stops"] <= most * max(score["minutes"], 1)
        and score["net_speed_mps"] >= slowest
    )


def _driving_causes(
    mean: Summary, summary: Summary, top_speed: float, others: list[str]
) -> Iterator[str]:
    speed, rolled = mean["net_speed_mps"], mean["distance_m"] / (60 * mean["minutes"])
    learned = summary["runs"][0]["learning"]["minutes"]
    policy = summary.get("policy", "new")
    if policy == "untrained":
        remedy = "An untrained policy does that: let it learn."
    elif policy == "braitenberg":
        remedy = "This baseline is a fixed rule: compare with a policy that learns."
    elif others:
        remedy = "The above is the likely reason."
    elif policy == "new" and learned < LEARNING_MINUTES:
        remedy = f"It learned for only {learned:.2g} min: give --learn-minutes 2 or more."
    else:
        remedy = "Let it learn here for longer, and compare with --policy braitenberg."
    is_slow, stops = speed < GOOD_SPEED * top_speed, mean["guard_stops"]
    if mean.get("left_world"):
        yield "It left through an opening in the walls: give --fence."
    if mean.get("contacts"):
        yield (
            "It touched an obstacle, so its sensors missed something or saw it too late. See "
            "where the crosses lie, and raise --stop-margin."
        )
    if mean["penalised_fraction"] > 0.8:
        yield (
            f"Something was within the penalty distance for {mean['penalised_fraction']:.0%} of "
            "the time, so no action looked better than another. Give it more room, or lower "
            "penalty_distance. On a robot, cbrl check --nudge tells if it sees its own parts."
        )
    elif stops > 1:
        yield f"The guard stopped it {stops / mean['minutes']:.2g} times a minute. {remedy}"
    elif is_slow and rolled > 1.5 * speed:
        yield f"It went in circles: {rolled:.2g} m/s made a net {speed:.2g} m/s. {remedy}"
    elif is_slow:
        yield f"It drove at {speed:.2g} m/s, where {top_speed:.2g} m/s was allowed. {remedy}"
    elif "coverage" in mean and not (mean.get("contacts") or mean.get("left_world")):
        yield f"It covered {mean['coverage']:.0%} of the floor. Let it drive for longer."
