"""What all nodes share: parameters made from `Settings`, timers in real time, and an ending."""

from array import array
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from builtin_interfaces.msg import Time
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future
from rclpy.timer import Timer
from std_msgs.msg import Float64MultiArray, MultiArrayDimension
from std_srvs.srv import Trigger

from cbrl_ros.control.layouts import LAYOUTS, Layout
from cbrl_ros.control.topics import PLAYED_STEP
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.settings import SHARED
from cbrl_ros.settings import Definition, Settings, split_settings

Group = TypeVar("Group", bound=Settings)

RCLPY_PARAMETERS = ("use_sim_time", "start_type_description_service")
# A node that joins late, or falls behind, still gets these: nothing depends on who starts first.
LOOP_QOS = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HISTORY_QOS = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class BaseNode(Node):
    """Declares a described, bounded, read-only parameter for each setting of `groups`.

    `parameters` and `options`, such as a namespace, are for building a node in Python.
    """

    sensor_count = 0

    def __init__(
        self,
        name: str,
        *groups: type[Settings],
        parameters: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(
            name,
            parameter_overrides=[Parameter(k, value=v) for k, v in (parameters or {}).items()],
            automatically_declare_parameters_from_overrides=True,
            **options,
        )
        self.ending: Future = Future()
        self._real_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._settings = dict(zip(groups, self._read_settings(groups), strict=False))
        for group, values in self._settings.items():
            for definition in group.definitions():
                value = getattr(values, definition.name)
                self.declare_parameter(
                    definition.name, value, _describe(definition), ignore_override=True
                )

    def settings(self, group: type[Group]) -> Group:
        values: Group = self._settings[group]
        return values

    def finish(self) -> None:
        """The work is done. This ends the process, and with it the whole system."""
        if not self.finished:
            self.ending.set_result(None)

    def run_ender(self) -> Callable[[], None]:
        """A function that disarms the guard, so that the robot stops at once, and finishes."""
        disarm: Any = self.create_client(Trigger, "guard/disarm")

        def end_run() -> None:
            disarm.call_async(Trigger.Request())
            self.finish()

        return end_run

    @property
    def finished(self) -> bool:
        return bool(self.ending.done())

    def close(self) -> None:
        """Called once at the end, whatever its cause, while messages can still be sent."""

    def now(self) -> float:
        """ROS time in seconds."""
        return float(self.get_clock().now().nanoseconds / 1e9)

    def every(self, seconds: float, callback: Callable[[], None]) -> Timer:
        """A timer in real time, which goes on when the ROS clock stops or jumps."""
        return self.create_timer(seconds, callback, clock=self._real_clock)

    def record_publisher(self, topic: str, qos: QoSProfile) -> Callable[[Iterable[float]], None]:
        """Each message names its numbers."""
        publisher = self.create_publisher(Float64MultiArray, topic, qos)
        message, dimension = Float64MultiArray(), MultiArrayDimension(label=_layout(topic).label)
        message.layout.dim = [dimension]

        def publish(numbers: Iterable[float]) -> None:
            message.data = array("d", numbers)
            dimension.size = dimension.stride = len(message.data)
            publisher.publish(message)

        return publish

    def on_record(self, topic: str, callback: Callable[[Any], None], qos: QoSProfile) -> None:
        """`callback` gets only the arrays that fit the topic's layout."""
        layout = _layout(topic)

        def check(message: Float64MultiArray) -> None:
            if layout.fits(message.data, self.sensor_count):
                callback(message.data)
            else:
                self.on_malformed(topic)

        self.create_subscription(Float64MultiArray, topic, check, qos)

    def on_malformed(self, topic: str) -> None:
        warning = f"Ignored a message on {topic}: it must hold {_layout(topic).label}."
        self.get_logger().warning(warning, throttle_duration_sec=30)

    def serve(self, name: str, action: Callable[[], str]) -> None:
        """A Trigger service under the node's name. `action` answers, or raises a UserError."""

        def answer(_request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                response.message, response.success = action(), True
            except (UserError, OSError) as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, f"~/{name}", answer)

    def _read_settings(self, groups: tuple[type[Settings], ...]) -> list[Any]:
        given = {
            name: parameter.value
            for name, parameter in self.get_parameters_by_prefix("").items()
            if name not in RCLPY_PARAMETERS and not name.startswith("qos_overrides.")
        }
        for name in given:
            self.undeclare_parameter(name)
        own = {name for group in groups for name in group.model_fields}
        others = [group for group in SHARED if own.isdisjoint(group.model_fields)]
        return split_settings(given, [*groups, *others])


def _layout(topic: str) -> Layout:
    """A topic that a user has named holds recorded steps."""
    return LAYOUTS.get(topic, LAYOUTS[PLAYED_STEP])


def time_message(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def _describe(definition: Definition) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=definition.description,
        additional_constraints=definition.allowed,
        # The critic's load service reads this one anew.
        read_only=definition.name != "policy",
    )
    low, high = definition.low, definition.high
    if low is not None and high is not None:
        if definition.type is int:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        else:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(low), to_value=float(high))
            ]
    return descriptor
