"""Listens to a robot, and compares what it hears with the robot's profile."""

from rclpy.parameter import Parameter

from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.nodes.namespaces import checked_namespace
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.ranges import range_message_type
from cbrl_ros.tools.check_node import CheckNode
from cbrl_ros.tools.check_settings import CheckSettings
from cbrl_ros.tools.diagnosis import Report
from cbrl_ros.tools.nudge import nudge
from cbrl_ros.tools.standalone import own_context


def check(profile: Profile, settings: CheckSettings) -> Report:
    message_class(range_message_type(profile))
    with own_context() as (context, ending):
        node = CheckNode(
            profile,
            ending,
            context=context,
            namespace=checked_namespace(settings.namespace),
            parameter_overrides=[Parameter("use_sim_time", value=settings.use_sim_time)],
        )
        try:
            node.listen(settings.wait, settings.listen)
            report = node.report()
            if settings.nudge and (hindrance := node.hindrance(report)):
                report.problems.append(f"The robot was not nudged: {hindrance}.")
            elif settings.nudge:
                nudge(node, report)
        finally:
            node.destroy_node()
    return report
