"""The drive that a bag holds: what the robot sensed, predicted and did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.bags.bag import Bag, open_bag
from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.choice import Choice, choose
from cbrl_ros.bags.messages import SCAN, unusable
from cbrl_ros.bags.readers import ScanSample, robot_readers
from cbrl_ros.bags.run_record import RunRecord, read_run_record
from cbrl_ros.bags.series import Reader, Series, Track, read_tracks
from cbrl_ros.bags.settings import BagChoice
from cbrl_ros.bags.steps import Steps, recorded_steps, resample, with_speeds, with_teleoperation
from cbrl_ros.bags.timing import TopicTiming, topic_timings
from cbrl_ros.bags.usability import ZERO_MEANS_NOTHING, false_contacts
from cbrl_ros.control import topics
from cbrl_ros.control.controllers import is_file
from cbrl_ros.control.policy import load_policy
from cbrl_ros.control.topics import Given, GuardStep, Signals, Wanted
from cbrl_ros.errors import UserError
from cbrl_ros.files import shipped_names
from cbrl_ros.robot.profile import FOLDER, Profile, load_profile

NAMED = 8
MOST_INVALID = 0.9  # of the steps


@dataclass(frozen=True)
class Drive:
    """Whatever the bag lacks is None or empty. Only our own bags have `run` and what follows it."""

    path: Path
    duration: float
    choice: Choice
    timings: list[TopicTiming]
    notes: list[str]
    profile_fault: str  # how the profile misreads these sensors; `ranges` are corrected
    ranges: list[Series]
    odometry: Series | None
    commands: Series | None
    steps: Steps | None
    run: RunRecord | None
    signals: Series | None  # the recorded critic's, for each of `steps`
    wanted: Series | None
    executed: Series | None
    guard_events: list[tuple[float, str]]
    scans: list[tuple[float, Any]]  # of a long recording, only some


def read_drive(path: str | Path, options: BagChoice | None = None) -> Drive:
    with _open_drive(path, options or BagChoice()) as (bag, choice, run):
        texts: list[str] = []
        own = _own_readers(run, texts) if run else {}
        readers, sample = robot_readers(choice), ScanSample()
        for topic in choice.ranges:
            if topic.type == SCAN:
                readers[topic] = sample.watching(readers[topic])
        tracks = read_tracks(bag, own | readers)
        if not tracks.keys() & {*choice.ranges, choice.odometry, choice.commands}:
            raise UserError("none of its ranges, odometry or commands can be read.")
        profile_fault = _correct_zeros(bag, choice, tracks)

    def series(topic: Topic | None) -> Series | None:
        return tracks[topic].series if topic in tracks else None

    def own_series(name: str) -> Series | None:
        return series(run.topics.get(name)) if run else None

    ranges: list[Track] = [tracks[topic] for topic in choice.ranges if topic in tracks]
    odometry = with_speeds(tracks[choice.odometry]) if choice.odometry in tracks else None
    commands, profile = series(choice.commands), choice.profile
    steps = signals = None
    if run and profile == run.profile and (records := own_series(topics.CRITIC_STEP)):
        steps, signals = recorded_steps(records, run.profile.period)
    elif profile and len(ranges) == len(profile.range_topics):
        steps = resample(ranges, odometry, commands, profile)
    events = own_series(topics.GUARD_EVENTS)
    return Drive(
        path=bag.path,
        duration=max(float(track.series.time[-1]) for track in tracks.values()),
        choice=choice,
        timings=topic_timings(bag.topics, tracks),
        notes=[*bag.catalogue.notes, *_skipped(bag.topics), *filter(None, [profile_fault])],
        profile_fault=profile_fault,
        ranges=[track.series for track in ranges],
        odometry=odometry,
        commands=commands,
        steps=steps,
        run=run,
        signals=signals,
        wanted=own_series(topics.WANTED),
        executed=own_series(topics.EXECUTED),
        guard_events=[
            (float(time), texts[int(index)])
            for time, index in (zip(events.time, events["text"], strict=True) if events else ())
        ],
        scans=sample.timed(ranges[0].series) if ranges else [],
    )


def _correct_zeros(bag: Bag, choice: Choice, tracks: dict[Topic, Track]) -> str:
    """Reads the ranges again if their zeros mean that nothing was seen, and then says so."""
    profile, own = choice.profile, [topic for topic in choice.ranges if topic in tracks]
    if not (profile and (false := false_contacts([tracks[t].series for t in own], profile))):
        return ""
    corrected = profile.model_copy(update={"nothing_seen": (*profile.nothing_seen, 0.0)})
    again = read_tracks(bag, robot_readers(replace(choice, profile=corrected)))
    if false_contacts([again[topic].series for topic in own], profile) >= false:
        return ""
    tracks.update({topic: again[topic] for topic in own})
    return ZERO_MEANS_NOTHING.format(profile.name)


@contextmanager
def _open_drive(
    path: str | Path, options: BagChoice
) -> Iterator[tuple[Bag, Choice, RunRecord | None]]:
    """Chooses the robot and its topics. A mistake names the bag, and what was skipped in it."""
    profile = load_profile(options.robot) if options.robot else None
    made_for = load_policy(options.policy).profile if is_file(options.policy) else None
    with open_bag(path) as bag:
        try:
            run = read_run_record(bag, options.bag_namespace)
            if run and profile in (None, run.profile):
                profile, options = run.profile, _with_own_topics(options, run)
            yield bag, choose(bag.topics, options, profile or made_for), run
        except UserError as error:
            raise UserError(" ".join([f"{bag.path}: {error}", *bag.catalogue.notes])) from None


def critic_steps(drive: Drive) -> tuple[Profile, Steps]:
    """All that was driven, by the actor or by hand. Refuses a drive with none."""
    profile = drive.choice.profile
    if not profile:
        raise UserError(
            f"{drive.path} does not say which robot it is from, and a critic needs that: give "
            f"--robot one of {', '.join(shipped_names(FOLDER, '.yaml'))}, or a profile file."
        )
    steps = drive.steps
    if steps and drive.signals and drive.executed:
        steps = with_teleoperation(steps, drive.executed, profile.period)
    if steps and np.isnan(steps.ranges).any(axis=1).mean() > MOST_INVALID:
        raise UserError(
            f"{drive.path}: nearly all steps have a range that is missing or invalid. If the "
            "sensors report nan or another mark where they see nothing, add it to nothing_seen in "
            "the profile. cbrl analyze shows each sensor's gaps."
        )
    if not (steps and steps.given["follows"].any()):
        raise UserError(
            f"{drive.path} has no part with commands or odometry, and with valid ranges at "
            f"about the {profile.control_rate:g} Hz of '{profile.name}'; cbrl analyze shows each "
            "topic's rate, and a profile's sensor_rate tells a lower one."
        )
    return profile, steps


def _skipped(all_topics: list[Topic]) -> Iterator[str]:
    for reason, alike in groupby(sorted(all_topics, key=unusable), unusable):
        names = [topic.name for topic in alike]
        more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
        if reason:
            yield f"Skipped, {reason}: {', '.join(names[:NAMED])}{more}."


def _with_own_topics(options: BagChoice, run: RunRecord) -> BagChoice:
    """The run may have remapped them."""
    profile = run.profile

    def names(*own: str) -> str:
        return ",".join(run.topics[name].name for name in own if name in run.topics)

    return options.changed(
        ranges=options.ranges or names(*profile.range_topics),
        odom=options.odom or names(profile.odometry_topic),
        commands=options.commands or names(profile.command_topic),
    )


def _own_readers(run: RunRecord, texts: list[str]) -> dict[Topic, Reader]:
    def numbers(message: Any) -> list[float]:
        return list(message.data.tolist())

    # Bags of formats 1 and 2 hold no delay, and those of 2 a balance after the wanted speeds.
    def critic_step(message: Any) -> list[float]:
        row, place = numbers(message), Given._fields.index("delay")
        return [*row[:place], 0.0, *row[place:]] if len(row) == len(step_columns) - 1 else row

    def wanted(message: Any) -> list[float]:
        row = numbers(message)
        return row[:-1] if len(row) == len(Wanted._fields) + 1 else row

    def executed(message: Any) -> list[float]:
        row = numbers(message)
        return [*row, *row[2:4], 0.0] if len(row) == len(GuardStep._fields) - 3 else row

    def keep_text(message: Any) -> list[float]:
        texts.append(message.data)
        return [len(texts) - 1]

    step_columns = (*Given._fields, *Signals._fields, *["range"] * run.profile.sensor_count)
    readers = {
        topics.CRITIC_STEP: Reader(step_columns, critic_step),
        topics.WANTED: Reader(Wanted._fields, wanted),
        topics.EXECUTED: Reader(GuardStep._fields, executed),
        topics.GUARD_EVENTS: Reader(("text",), keep_text),
    }
    return {run.topics[name]: reader for name, reader in readers.items() if name in run.topics}
