from types import SimpleNamespace as Message

import numpy as np
import pytest

from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.hazards import Hazard, hazard_sources
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.stop_outcome import SHORT, TOO_LATE
from cbrl_ros.robot.supervisor import Supervisor
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.worlds.world import World, rectangle

ROOM = World(
    "room",
    tuple(
        rectangle(2.05 * x, 2.05 * y, 0.1 + 4 * abs(y), 0.1 + 4 * abs(x))
        for x, y in [(1, 0), (-1, 0), (0, 1), (0, -1)]
    ),
)


class Supervised:
    """One robot that is told to go straight on at full speed."""

    def __init__(self, robot, start=(-1.0, 0.0, 0.0), delay_steps=0):
        self.profile = profile = load_profile(robot)
        self.supervisor = Supervisor(profile, GuardSettings())
        self.simulator = DriveSimulator(ROOM, profile, [0], inertia=True)
        self.simulator.pose = np.array([start])
        self.time, self.steps, self.touched = 0.0, [], False
        self._sent = [np.zeros(2)] * (1 + delay_steps)
        self._delay_steps = delay_steps

    def run(self, seconds, wanted=(9.0, 9.0), by_hand=False):
        """Gives the wheel speeds of each step, up to a failure."""
        first = len(self._sent)
        for _ in range(round(seconds / self.profile.period)):
            ranges = self.simulator.sense()[0]
            distances = np.where(ranges < self.profile.sensor_reach, ranges, np.inf)
            pose = self.simulator.odometry[0]
            self.supervisor.observe(self.time, self._sent[-1], pose, distances, by_hand)
            known = pose if np.isfinite(pose).all() else None
            self.steps.append(self.supervisor.step(ranges, np.array(wanted), known, by_hand))
            self._sent.append(self.steps[-1].commands[0])
            self.simulator.step(self._sent[-1 - self._delay_steps][None])
            self.touched |= self.simulator.touching[0]
            self.time += self.profile.period
            if self.supervisor.failure:
                break
        return np.array(self._sent[first:])

    @property
    def events(self):
        return [event.kind for event in self.supervisor.events]

    @property
    def stops(self):
        return sum(step.stopped[0] for step in self.steps)


@pytest.mark.parametrize("name", ["khepera", "epuck2", "turtlebot3", "create3", "ros2_control"])
def test_a_wedged_robot_stops_in_two_seconds_tries_to_get_free_and_gives_up_in_ten(name):
    robot = Supervised(name)
    robot.run(2)
    robot.simulator.motors.gain = 0.0
    wheels = robot.run(10)
    assert (wheels[robot.profile.steps_in(2 / 60) :].sum(axis=1) <= 0).all()
    assert (wheels.max(axis=1) < 0).any() and (wheels.prod(axis=1) < 0).any()
    assert robot.supervisor.failure.kind == "stall"
    assert robot.stops == 1
    assert not robot.run(1).any()


def test_a_robot_that_gets_free_drives_on_unless_it_is_stuck_again_at_once():
    robot = Supervised("khepera")
    for pause, fails in ((2, False), (5, False), (0.5, True)):
        robot.run(pause)
        robot.supervisor.events.clear()
        robot.simulator.motors.gain = 0.0
        while not (robot.events or robot.supervisor.failure):
            robot.run(0.1)
        robot.simulator.motors.gain = 1.0
        while robot.supervisor.trouble:
            robot.run(0.1)
        assert bool(robot.supervisor.failure) == fails
        assert robot.events == ([] if fails else ["stall", "free"])


def test_under_a_person_a_wedged_robot_gives_up_and_makes_no_move_of_its_own():
    robot = Supervised("khepera")
    robot.run(2, by_hand=True)
    robot.simulator.motors.gain = 0.0
    assert robot.run(2, by_hand=True).min() >= 0
    assert robot.supervisor.failure.kind == "stall"


@pytest.mark.parametrize(("hazard", "stops"), [(Hazard.BUMP, 1), (Hazard.CLIFF, 0)])
def test_it_backs_away_from_a_hazard_and_the_critic_learns_nothing_from_that_move(hazard, stops):
    robot = Supervised("create3")
    robot.run(2)
    robot.supervisor.hazards = {hazard}
    wheels = robot.run(0.8)
    assert not wheels[0].any() and wheels.max() == 0 and wheels[-1].max() < 0
    robot.supervisor.hazards = set()
    robot.run(1)
    assert all(step.overridden[0] for step in robot.steps[20:])
    assert robot.run(3)[-1].min() > 0
    assert robot.stops == stops and not robot.supervisor.failure


def test_a_robot_that_is_armed_at_an_edge_does_not_move():
    robot = Supervised("create3")
    robot.supervisor.hazards = {Hazard.CLIFF}
    assert not robot.run(10).any()
    assert robot.supervisor.failure.kind == "cliff"


def test_a_person_may_back_away_from_a_bump_but_not_push_on():
    robot = Supervised("create3")
    robot.run(1, by_hand=True)
    robot.supervisor.hazards = {Hazard.BUMP}
    assert not robot.run(1, by_hand=True).any()
    assert robot.run(1, (-0.1, -0.1), by_hand=True).max() < 0


def test_a_wheel_drop_ends_all_motion_at_once():
    robot = Supervised("create3")
    robot.run(1)
    robot.supervisor.hazards = {Hazard.WHEEL_DROP}
    assert not robot.run(1).any()
    assert robot.supervisor.failure.kind == "wheel drop"


def test_at_its_backup_limit_a_robot_recovers_from_a_stop_by_turning():
    robot = Supervised("create3", start=(1.0, 0.0, 0.0))
    robot.supervisor.hazards = {Hazard.BACKUP_LIMIT}
    wheels = robot.run(10)
    assert robot.stops and wheels.mean(axis=1).min() > -0.003 and wheels[-1].min() > 0


def test_a_robot_that_slows_itself_is_not_stalled_and_its_true_speed_is_known():
    robot = Supervised("create3")
    robot.run(1)
    robot.supervisor.hazards, robot.simulator.motors.gain = {Hazard.PROXIMITY}, 0.12
    robot.run(5)
    assert not robot.events
    assert robot.supervisor.speed_share == pytest.approx(0.12, abs=0.01)


def test_the_create_3s_hazards_are_read_by_irobots_numbers():
    [source] = hazard_sources(load_profile("create3"))
    names = ["BACKUP_LIMIT", "BUMP", "CLIFF", "STALL", "WHEEL_DROP", "PROXIMITY", "BUMP"]
    for number, name in enumerate(names):
        assert source.read(Message(detections=[Message(type=number)])) == {Hazard[name]}
    assert source.topic == "hazard_detection" and not source.read(Message(detections=[]))


@pytest.mark.parametrize("name", ["khepera", "epuck2", "thymio"])
def test_it_measures_a_delay_of_300_ms_that_it_was_not_told_and_touches_nothing(name):
    profile = load_profile(name)
    start = (2 - profile.radius - 1.5 * profile.sensor_reach, 0.0, 0.0)
    robot = Supervised(name, start, delay_steps=round(0.3 / profile.period))
    robot.run(8)
    assert robot.stops and not robot.touched
    assert robot.supervisor.motion.of().delay == pytest.approx(0.3, abs=0.07)


@pytest.mark.parametrize("yaw", [0.0, 0.45])
@pytest.mark.parametrize(("delay_steps", "outcome"), [(0, SHORT), (6, TOO_LATE)])
def test_a_stop_is_called_short_only_if_it_was(yaw, delay_steps, outcome):
    robot = Supervised("khepera", start=(1.4, 0.0, yaw), delay_steps=delay_steps)
    robot.simulator.odometry[:] = np.nan  # or the delay would be measured
    while not robot.events:
        robot.run(0.1)
    assert robot.touched == (outcome == TOO_LATE)
    assert robot.supervisor.events[0].text == outcome
