"""The node that listens for `cbrl check` and `cbrl init`, and drives for --nudge."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Event
from typing import Any

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.nodes.commands import CommandPublisher, robot_listeners
from cbrl_ros.nodes.guard.hazard_inputs import HazardInputs, subscribe_to_switch
from cbrl_ros.nodes.guard.wheels import Wheels
from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.nodes.namespace_check import DISCOVERY_S, other_guard
from cbrl_ros.nodes.namespaces import checked_namespace
from cbrl_ros.nodes.readings import JITTER_S
from cbrl_ros.robot.hazards import Hazard
from cbrl_ros.robot.motion import COMMAND_TYPES, ODOMETRY_TYPE
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.ranges import range_message_type, range_sources
from cbrl_ros.tools import diagnosis
from cbrl_ros.tools.check_settings import CheckSettings
from cbrl_ros.tools.diagnosis import Endpoint, Heard, Report
from cbrl_ros.tools.moves import PATIENCE_S, Hindered

SPIN_S = 0.01
FEWEST_MESSAGES = 5
# Best effort meets every publisher. A long queue loses nothing while this computer is busy.
QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
RANGE = "sensor_msgs/msg/Range"
VARIANCE = bytes(4)  # the float32 that Range has had at its end since Iron


class CheckNode(Node):
    def __init__(self, profile: Profile, ending: Event, **options: Any) -> None:
        super().__init__("check", start_parameter_services=False, enable_rosout=False, **options)
        self.profile, self._ending = profile, ending
        self.discovered_at = time.monotonic() + DISCOVERY_S
        self._count = 0
        self._wheels: Wheels | None = None
        self._hazards: set[Hazard] = set()
        self.sensors = [self._hear(t, range_message_type(profile)) for t in profile.range_topics]
        self.odometry = self._hear(profile.odometry_topic, ODOMETRY_TYPE)
        self._streams = [*self.sensors, self.odometry]
        self.commands = CommandPublisher(self, profile)
        self._stopped = False
        subscribe_to_switch(self, topics.EMERGENCY_STOP, self._on_stop)
        self._switches = HazardInputs(self, profile, self._on_hazards)
        self._spinner = SingleThreadedExecutor(context=self.context)
        self._spinner.add_node(self)

    def now(self) -> float:
        return self.get_clock().now().nanoseconds * 1e-9

    def spin(self, seconds: float, until: Callable[[], bool] = bool) -> None:
        """Ends with the queues read, however long this computer was busy with other things."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not until():
            if self._ending.is_set():
                raise KeyboardInterrupt
            self._spinner.spin_once(timeout_sec=SPIN_S)
        late = time.monotonic() > deadline + 2 * SPIN_S
        for _ in range(QOS.depth * len(self._streams) * late):
            before = self._count
            for _ in range(2):  # one turn may go to a timer or a switch
                self._spinner.spin_once(timeout_sec=0)
            if self._count == before:
                break

    def listen(self, wait: float, seconds: float) -> None:
        streams = self._streams
        self.spin(wait, lambda: all(h.arrives for h in streams) and not self.commands.problem())
        alive = [heard for heard in streams if heard.messages]
        for heard in streams:
            heard.messages.clear()
            heard.arrivals.clear()
        self.spin(seconds)
        self.spin(PATIENCE_S, lambda: all(len(h.messages) >= FEWEST_MESSAGES for h in alive))

    def outlast_stalls(self) -> None:
        """A few seconds cannot tell a poor link from one that stalled once, so it listens on."""
        for _ in range(round(PATIENCE_S)):
            if any(any(diagnosis.timing_problems(h, self.profile)) for h in self._streams):
                self.spin(1.0)

    @contextmanager
    def driving(self) -> Iterator[None]:
        """Zero is the last thing sent."""
        self.spin(self.discovered_at - time.monotonic())
        if self._stopped:
            raise Hindered("The robot was not nudged: release the emergency stop first.")
        if objection := other_guard(self, own=0):
            raise Hindered(f"No nudge was made. {objection}")
        if {"guard", "watchdog"} & self._commanders():
            raise Hindered("The robot was not nudged: stop cbrl deploy first.")
        self._wheels = wheels = Wheels(self, self.profile)
        try:
            self.spin(PATIENCE_S, lambda: not wheels.fault())
            yield
        finally:
            wheels.stop_for_good()

    def drive(self, wheels: Floats, seconds: float) -> None:
        assert self._wheels
        self._wheels.send(wheels)
        self.spin(seconds)

    def interruption(self) -> str:
        """Silence goes by real time, so that a stopped clock stops the robot too."""
        for heard in self._streams:
            if time.monotonic() - heard.last_heard > heard.period(self.profile) + JITTER_S:
                return f"{heard.topic} has fallen silent"
        fault = self._wheels and self._wheels.fault()
        return fault.text if fault else next((hazard.value for hazard in self._hazards), "")

    def _on_hazards(self, hazards: set[Hazard]) -> None:
        self._hazards = hazards - {Hazard.PROXIMITY, Hazard.BACKUP_LIMIT}

    def _on_stop(self, pressed: Any) -> None:
        if pressed.data and self._wheels:
            raise Hindered("The nudge was cut short by the emergency stop.")
        self._stopped = pressed.data

    def report(self, profile: Profile, with_ranges: bool = True) -> Report:
        """`profile` has the topics of the node's own."""
        report = Report()
        topics_with: dict[str, list[str]] = defaultdict(list)

        def note(heard: Heard, problems: Iterable[str]) -> None:
            for problem in problems:
                topics_with[problem].append(heard.topic)

        for heard, source in zip(self.sensors, range_sources(profile), strict=True):
            note(heard, self._stream_problems(heard, source.topic))
            values = ""
            if heard.messages and with_ranges:
                note(heard, diagnosis.range_problems(heard, source, profile))
                values = diagnosis.range_values(diagnosis.read_ranges(heard, source), profile)
            report.add(heard, values)
        heard = self.odometry
        note(heard, self._stream_problems(heard, profile.odometry_topic))
        note(heard, diagnosis.odometry_problems(heard))
        report.add(heard, diagnosis.odometry_values(heard) if heard.messages else "")
        report.problems += [f"{', '.join(t)}: {problem}" for problem, t in topics_with.items()]
        if not self.now():
            report.problems = ["No time arrives on /clock: publish it, or drop --use-sim-time."]
        if fault := self._switches.fault():
            report.problems.append(f"{fault.text[0].upper()}{fault.text[1:]}.")
        self._report_commands(report)
        return report

    def _hear(self, topic: str, type_name: str) -> Heard:
        heard = Heard(self.resolve_topic_name(topic), type_name)
        # Raw, since rclpy silently drops a message that it cannot decode.
        keep = partial(self._keep, heard)
        self.create_subscription(message_class(type_name), topic, keep, QOS, raw=True)
        return heard

    def _keep(self, heard: Heard, data: bytes) -> None:
        self._count += 1
        message = _decoded(data, heard.type)
        if message is None:
            heard.undecodable = True
            heard.lacks_variance = heard.type == RANGE and bool(_decoded(data + VARIANCE, RANGE))
            return
        heard.messages.append(message)
        heard.arrivals.append(self.now())
        heard.last_heard = time.monotonic()

    def _stream_problems(self, heard: Heard, relative: str) -> list[str]:
        heard.endpoints = _endpoints(self._publishing_nodes(heard.topic))
        if heard.endpoints:
            return list(diagnosis.stream_problems(heard, self.profile))
        graph = {
            topic: types
            for topic, types in self.get_topic_names_and_types()
            if {p.node_name for p in self.get_publishers_info_by_topic(topic)} - {self.get_name()}
        }
        setting = "odometry_topic" if heard.is_odometry else "range_topics"
        return [diagnosis.absence(heard, relative, setting, graph)]

    def _publishing_nodes(self, topic: str) -> list[Any]:
        """One for each node, though a node may publish a topic twice, and two may share a name."""
        nodes = Counter(self.get_node_names_and_namespaces())
        by_name = defaultdict(list)
        for info in self.get_publishers_info_by_topic(topic):
            by_name[info.node_name, info.node_namespace].append(info)
        return [info for name, infos in by_name.items() for info in infos[: nodes[name] or 1]]

    def _report_commands(self, report: Report) -> None:
        if problem := self.commands.problem():
            report.problems.append(problem)
        topic = self.resolve_topic_name(self.profile.command_topic)
        listeners = _endpoints(robot_listeners(self, topic))
        takers = ", ".join(sorted({each.node for each in listeners}))
        heard = Heard(topic, COMMAND_TYPES[self.commands.kind or "twist"], listeners)
        report.add(heard, takers and f"taken by {takers}")
        if others := ", ".join(sorted(self._commanders())):
            report.notes.append(
                f"{topic} is also published by {others}. Commands that do not come from the "
                "guard pass it by; send teleoperation through the guard."
            )
        if not self.profile.command_timeout:
            report.notes.append(
                "By its profile, this robot keeps its last speed if commands cease. If the link "
                "can fail, run cbrl deploy on the robot's own computer."
            )

    def _commanders(self) -> set[str]:
        topic = self.resolve_topic_name(self.profile.command_topic)
        return {p.node_name for p in self.get_publishers_info_by_topic(topic)} - {self.get_name()}


@contextmanager
def check_node(
    profile: Profile, settings: CheckSettings, context: Context, ending: Event
) -> Iterator[CheckNode]:
    """One that has listened."""
    message_class(range_message_type(profile))
    node = CheckNode(
        profile,
        ending,
        context=context,
        namespace=checked_namespace(settings.namespace),
        parameter_overrides=[Parameter("use_sim_time", value=settings.use_sim_time)],
    )
    try:
        node.listen(settings.wait, settings.listen)
        yield node
    finally:
        node.destroy_node()


def _decoded(data: bytes, type_name: str) -> Any:
    try:
        return deserialize_message(data, message_class(type_name))
    except RuntimeError:
        return None


def _endpoints(infos: Iterable[Any]) -> list[Endpoint]:
    return [
        Endpoint(
            i.node_name, i.topic_type, i.qos_profile.reliability.name.lower().replace("_", " ")
        )
        for i in infos
    ]
