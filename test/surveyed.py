"""A simulated robot with quirks, on a link that needs no DDS and no waiting."""

import heapq
import math
from bisect import bisect
from itertools import count
from types import SimpleNamespace as Message

import numpy as np

from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.robot.guard import Guard, GuardSettings
from cbrl_ros.robot.kinematics import limit_wheels
from cbrl_ros.robot.motion import COMMAND_TYPES, ODOMETRY_TYPE, pose_of
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.ranges import Intensities, range_message_type, range_sources
from cbrl_ros.robot.survey.finding import amended
from cbrl_ros.robot.survey.frames import FrameTree
from cbrl_ros.robot.survey.startup import StartupCheck
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.driven_robot import DrivenRobot
from cbrl_ros.tools.diagnosis import Heard, resting_findings
from cbrl_ros.tools.draft import SIZES, Draft
from cbrl_ros.tools.measuring import measure
from cbrl_ros.tools.moves import Hindered
from cbrl_ros.tools.nudge import Nudge
from cbrl_ros.worlds.loading import load_world

SHIPPED = ("khepera", "khepera4", "epuck2", "thymio", "turtlebot3", "create3", "ros2_control")
WORLDS = {"khepera": "corridor", "khepera4": "corridor", "epuck2": "corridor_small"}
SONAR = load_profile("khepera").changed(
    name="sonar",
    body_diameter=0.18,
    wheel_separation=0.14,
    max_wheel_speed=0.25,
    sensor_bearings=[70, 35, 0, -35, -70],
    sensor_width=25,
    sensor_reach=0.3,
    sensor_min_range=0.02,
    sensor_max_range=4,
    penalty_distance=0.14,
    range_topics=[f"sonar/s{place}" for place in range(5)],
)


def robot_named(name):
    return SONAR if name == "sonar" else load_profile(name)


def world_of(profile):
    return "generated" if profile.name == "jackal" else WORLDS.get(profile.name, "corridor_large")


def sizes_of(profile):
    """All that cbrl init is told."""
    keys = ["footprint", *SIZES[1:]] if profile.footprint else SIZES
    return {key: getattr(profile, key) for key in keys}


class SimulatedLink:
    """`truth` is the robot as it is. `quirk` may change each range message's readings."""

    def __init__(self, truth, seed=0, imperfect=False, quirk=None, wiring=None, world=None):
        self.truth, self._quirk = truth, quirk or (lambda readings: readings)
        self._wiring = np.eye(2) if wiring is None else np.array(wiring)
        world = load_world(world or world_of(truth), truth)
        self.robot = DrivenRobot(world, truth, seed)
        # The flaws are drawn for the profile's reach; the sensors may see farther.
        simulator = DriveSimulator(world, truth, [seed], inertia=True, imperfect=imperfect)
        self.flaws, self._random = simulator.flaws, np.random.default_rng(seed)
        far = max(truth.max_range - truth.insets.max(), truth.sensor_reach)
        seeing = truth.model_copy(update={"sensor_reach": far})
        self._eyes = DriveSimulator(world, seeing, [seed])
        self.robot.simulator = simulator
        if seed:
            simulator.pose[0, 2] = self._random.uniform(-math.pi, math.pi)
        self.sensors = [Heard(f"/{t}", range_message_type(truth)) for t in truth.range_topics]
        self.odometry = Heard(f"/{truth.odometry_topic}", ODOMETRY_TYPE)
        self.touched, self.fastest, self.time = False, 0.0, 0.0
        self.path = []  # of `deploy`, a point for each step
        self._events, self._order = [], count()
        self._at(0, self._measure_ranges)
        self._at(0, self._measure_odometry)
        self.drive(np.zeros(2), 2.0)

    def put_near_wall(self):
        """As the note of cbrl check asks of single sensors."""
        simulator, angles = self.robot.simulator, np.radians(np.arange(360))
        lengths = simulator.worlds.all_visible().cast(simulator.pose[:, :2], angles[None])[0]
        way = lengths.min() - self.truth.radius - min(self.truth.sensor_reach, 0.3) / 2
        angle = angles[lengths.argmin()]
        simulator.pose = simulator.pose + way * np.array([math.cos(angle), math.sin(angle), 0])
        self.drive(np.zeros(2), 1.0)

    def now(self):
        return self.time

    def interruption(self):
        return ""

    def drive(self, wheels, seconds):
        self.fastest, end = max(self.fastest, np.abs(wheels).max()), self.time + seconds
        self._at(self.flaws.command_delay[0, 0], lambda: self.robot.command(self._wiring @ wheels))
        while self._events[0][0] <= end:
            self.time, _, action = heapq.heappop(self._events)
            self.robot.advance_to(self.time)
            self.touched |= bool(self.robot.simulator.touching[0])
            action()
        self.time = end

    def check(self, profile):
        """The problems that cbrl check --nudge prints, and its nudge."""
        findings = resting_findings(self.sensors, profile)
        nudge, hindrances = Nudge(self, amended(profile, findings)), []
        try:
            nudge.run()
        except Hindered as hindrance:
            hindrances.append(hindrance)
        return [str(each) for each in (*findings, *nudge.findings, *hindrances)], nudge

    def deploy(self, profile, seconds, seed=0, policy=""):
        """The learner drives behind the guard, until the start-up check objects. Gives that."""
        agent, startup = (
            esn_agent(policy, profile, LearnerSettings(), [seed]),
            StartupCheck(profile),
        )
        guard, executed, sources = Guard(profile, GuardSettings()), None, range_sources(profile)
        ranges, read = (
            np.zeros((1, profile.sensor_count)),
            [len(h.messages) - 1 for h in self.sensors],
        )
        for _ in range(round(seconds / profile.period)):
            pose = pose_of(self.odometry.messages[-1])
            for topic, (heard, source) in enumerate(zip(self.sensors, sources, strict=True)):
                for message, time in zip(
                    heard.messages[read[topic] :], heard.arrivals[read[topic] :], strict=True
                ):
                    distances = np.atleast_1d(source.measure(message))
                    ranges[0, source.sensors] = source.read(message)
                    then = self.odometry.messages[bisect(self.odometry.arrivals, time) - 1]
                    startup.add(topic, message, distances, pose_of(then))
                read[topic] = len(heard.messages)
            self.path.append(self.robot.simulator.pose[0, :2].copy())
            if startup.contradiction:
                break
            output = agent.critic.observe(ranges.copy(), pose[None], executed)
            wanted = limit_wheels(
                agent.actor.act(output, ranges), startup.speed_share * guard.top_speed
            )
            executed = guard.step(ranges.copy(), wanted, pose[None])
            self.drive(executed.commands[0], profile.period)
        self.drive(np.zeros(2), 1.0)
        return startup

    def init(self, recognise=True):
        """The draft of cbrl init --nudge, given only the sizes and the top speed."""
        draft = Draft(sizes_of(self.truth), ask=None)
        topics = [(heard.topic, heard.type) for heard in (*self.sensors, self.odometry)]
        topics.append((f"/{self.truth.command_topic}", COMMAND_TYPES["twist"]))
        draft.choose_topics([Topic(name, kind, "cdr", "", 1) for name, kind in topics], "")
        draft.known = draft.known if recognise else None
        draft.take_sizes(FrameTree())
        draft.take_messages(self.sensors, self.odometry, FrameTree())
        measure(self, draft)
        return draft

    def _at(self, delay, action):
        heapq.heappush(self._events, (self.time + delay, next(self._order), action))

    def _send(self, heard, **fields):
        if heard.type.startswith(("sensor_msgs", "nav_msgs")):
            fields["header"] = Message(stamp=Message(sec=100 + self.time, nanosec=0), frame_id="")

        def arrive():
            heard.messages.append(Message(**fields))
            heard.arrivals.append(self.time)

        if self._random.random() > 0.02:
            self._at(self.flaws.sensor_delay[0, 0] + 0.02, arrive)

    def _measure_odometry(self):
        x, y, yaw = self.robot.simulator.odometry[0]
        turn = Message(x=0, y=0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))
        pose = Message(pose=Message(position=Message(x=x, y=y), orientation=turn))
        self._send(self.odometry, pose=pose, twist=Message(twist=Message(angular=Message(z=0))))
        self._at(self.truth.odometry_period, self._measure_odometry)

    def _measure_ranges(self):
        truth, flaws, random = self.truth, self.flaws, self._random
        self._at(truth.sensor_period, self._measure_ranges)
        if is_scan := truth.range_type == "LaserScan":
            lengths = self.robot.beams(0, math.tau / 360, 360) * flaws.range_gains[0, 0]
        else:
            lengths = self._eyes.true_ranges(self.robot.simulator.pose)[0] * flaws.range_gains[0]
        lengths = np.maximum(lengths + random.normal(0, flaws.range_noise[0, 0], len(lengths)), 0)
        lengths[random.random(len(lengths)) < flaws.range_dropout[0, 0]] = math.inf
        if truth.reads_intensities:
            raw = self._quirk(Intensities(truth).raw_of(lengths))
            frames = [Message(frame_id=frame) for frame in truth.sensor_frames]
            readings = [
                Message(header=f, value=round(v)) for f, v in zip(frames, raw, strict=False)
            ]
            self._send(self.sensors[0], **({"readings": readings} if frames else {"data": raw}))
            return
        lengths = lengths if is_scan else lengths + truth.insets
        low, high, nothing = truth.sensor_min_range, truth.max_range, float(truth.nothing_seen[0])
        readings = np.where(lengths > high, nothing, lengths)
        if truth.too_near != "measured":
            marks = {"-inf": -math.inf, "minimum": low, "nothing_seen": nothing}
            readings[lengths < low] = marks[truth.too_near]
        readings = self._quirk(readings).astype(np.float32)
        if is_scan:
            layout = {"angle_min": 0.0, "angle_increment": math.tau / 360}
            self._send(self.sensors[0], ranges=readings, range_min=low, range_max=high, **layout)
        for heard, reading in zip(self.sensors * (not is_scan), readings, strict=False):
            width = math.radians(truth.sensor_width)
            self._send(heard, range=reading, min_range=low, max_range=high, field_of_view=width)
