"""The parts of the nodes that deal in stamps, and need no ROS."""

import resource

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.control.topics import Signals, SimState
from cbrl_ros.nodes.cadence import Cadence
from cbrl_ros.nodes.channel import Channel
from cbrl_ros.nodes.guard.clock_watch import ClockWatch
from cbrl_ros.nodes.results.steps import Step
from cbrl_ros.nodes.results.trace_log import TraceLog
from cbrl_ros.nodes.settings import Safety
from cbrl_ros.robot.profile import load_profile

PERIOD = 0.1


def steps_begun(arrivals, topics):
    """`arrivals` are (time, topic, stamp). Gives (time, each topic's stamp) for each step."""
    cadence, stamps, begun = Cadence(PERIOD), [-np.inf] * topics, []
    polls = [(time, None, None) for time in np.arange(0, max(arrivals)[0], 0.01)]
    for time, topic, stamp in sorted([*arrivals, *polls], key=lambda event: event[0]):
        if topic is not None:
            stamps[topic] = stamp
        if cadence.begins(stamps, time) is not None:
            begun.append((time, list(stamps)))
    return begun


def bursts(count, topics):
    return [(k * PERIOD + i * 1e-3, i, k * PERIOD) for k in range(count) for i in range(topics)]


def test_a_step_begins_with_the_last_reading_of_each_burst():
    begun = steps_begun(bursts(20, 8), 8)
    assert [time for time, _ in begun] == [time for time, topic, _ in bursts(20, 8) if topic == 7]


def test_a_lost_reading_delays_only_its_own_step():
    arrivals = [event for event in bursts(20, 8) if event[1:] != (3, 5 * PERIOD)]
    begun = steps_begun(arrivals, 8)
    assert len(begun) == 20
    assert [k for k, (_, stamps) in enumerate(begun) if len(set(stamps)) > 1] == [5]
    assert begun[5][0] < 5.5 * PERIOD


@given(st.floats(10, 200), st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_sensors_of_any_rate_and_phase_give_steps_at_about_the_control_rate(rate, phases):
    arrivals = [
        ((k + phase) / rate, topic, (k + phase) / rate)
        for topic, phase in enumerate(phases)
        for k in range(int(5 * rate))
    ]
    assert len(steps_begun(arrivals, len(phases))) == pytest.approx(5 / PERIOD, rel=0.07)


def test_steps_go_on_after_the_stamps_start_again():
    again = [(time + 1.0, topic, stamp) for time, topic, stamp in bursts(10, 1)]
    assert len(steps_begun([*bursts(10, 1), *again], 1)) == 20


def test_repeated_overtaken_and_future_readings_are_refused():
    channel = Channel("ir0", PERIOD)
    taken = [channel.accept(stamp, 10.0) for stamp in (9.9, 9.9, 9.8, 99.0, 9.95)]
    assert taken == [True, False, False, False, True]


def listen(stamp_of, period=PERIOD, jitter=0.0, lost=(), count=200):
    """Gives the channel, and the times at which it had a fault, once it had heard ten messages."""
    channel, random, faults, now = Channel("scan", period), np.random.default_rng(0), [], 0
    for number in range(count):
        sent = 1.7e9 + number * period
        if number not in lost:
            now = max(now, sent + 0.05 + random.uniform(0, jitter))
            faults += [now] * bool(number > 10 and channel.fault(now, Safety()))
            channel.accept(stamp_of(sent), now)
    return channel, faults


STAMPS = {
    "synchronised": lambda sent: sent,
    "from boot": lambda sent: sent - 1.7e9 + 5,
    "zero": lambda sent: None,
    "at the first ray": lambda sent: sent - 0.22,
}


@pytest.mark.parametrize("stamps", STAMPS)
@pytest.mark.parametrize(("jitter", "latest"), [(0.005, 0.27), (0.15, 0.5)])
def test_any_clock_will_do_and_silence_shows_as_soon_as_the_link_allows(stamps, jitter, latest):
    channel, faults = listen(STAMPS[stamps], jitter=jitter)
    assert len(faults) <= 2 * (jitter > PERIOD)
    assert channel.fault(channel.arrived + latest, Safety()).kind == "silent"


def test_a_slow_scanner_that_has_lost_a_scan_may_lose_another():
    channel, faults = listen(STAMPS["synchronised"], 0.2, lost=(50, 70, 90), count=100)
    assert len(faults) == 1 and channel.overdue(channel.time + 0.3) == pytest.approx(0.1, abs=0.01)


def test_a_robot_that_counts_from_boot_may_start_again():
    channel, faults = listen(lambda sent: (sent - 1.7e9) % 12 + 5)
    assert 5 < len(faults) < 12 and not channel.fault(channel.arrived, Safety())


def test_readings_that_fall_behind_on_a_clock_of_their_own_are_stale():
    channel, _ = listen(lambda sent: min(sent - 1.7e9, 15 + (sent - 1.7e9 - 15) / 2) + 5)
    assert channel.fault(channel.arrived, Safety()).kind == "stale"


@pytest.mark.parametrize(
    ("simulated", "passed", "really_passed", "jumped"),
    [
        (False, 0.02, 0.02, False),
        (False, 3.0, 3.0, False),
        (False, 1.0, 0.02, True),
        (False, -1.0, 0.02, True),
        (True, 0.4, 0.02, False),
        (True, 0.01, 60.0, False),
        (True, 2.0, 0.02, True),
        (True, -0.01, 0.02, True),
    ],
)
def test_a_jump_is_told_from_a_pause_or_a_fast_simulator(simulated, passed, really_passed, jumped):
    watch = ClockWatch(simulated, timeout=0.25)
    assert not watch.jumped(1000.0, 5.0)
    assert watch.jumped(1000.0 + passed, 5.0 + really_passed) == jumped


def critic_step(elapsed, learning=1, stopped=0):
    return Step(0, elapsed, learning, stopped, np.zeros(3), np.zeros(8), Signals(*[0] * 6))


def test_the_trace_has_a_row_for_each_period_driven_however_uneven_the_steps(tmp_path):
    log = TraceLog(str(tmp_path), load_profile("khepera"))
    # The second step takes three periods and ends in a stop; in the third the robot is held.
    for elapsed, learning, stopped in [(0, 1, 0), (1, 1, 0), (4, 0, 1), (4, 0, 0), (5, 0, 0)]:
        log.add(critic_step(elapsed, learning, stopped), SimState(0, elapsed / 32, 0, 0, 0))
    trace = log.trace()
    np.testing.assert_allclose(trace.pose[:, 0], np.arange(5) / 32)
    assert trace.stopped.sum() == 1
    assert log.learning_rows == 4


def test_a_jump_during_a_long_step_is_not_spread_over_its_rows(tmp_path):
    log = TraceLog(str(tmp_path), load_profile("khepera"))
    for elapsed, x in [(0, 0), (4, 0.5), (5, 0.5)]:
        log.add(critic_step(elapsed), SimState(0, x, 0, 0, 0))
    assert log.trace().pose[:, 0].tolist() == [0, 0, 0, 0, 0.5]


def test_a_full_disk_ends_the_trace_but_not_the_count_of_time(tmp_path):
    log = TraceLog(str(tmp_path), load_profile("khepera"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        for elapsed in range(10):
            log.add(critic_step(elapsed), SimState(0, 0, 0, 0, 0))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    log.add(critic_step(10), SimState(0, 0, 0, 0, 0))
    assert (len(log.trace()), log.rows) == (2, 10)
