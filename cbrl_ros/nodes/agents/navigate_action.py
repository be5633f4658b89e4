"""Nav2's NavigateToPose action, for its clients and its RViz panel. It needs nav2_msgs."""

from typing import Any

from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.duration import Duration
from rclpy.task import Future

from cbrl_ros.control.topics import NAVIGATE_TO_POSE
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.agents.goal_inputs import NEWS, GoalInputs, GoalRequest
from cbrl_ros.nodes.robot_node import RobotNode
from cbrl_ros.tasks.episodes import Ending

POLL_S = 0.05


class NavigateAction:
    def __init__(self, node: RobotNode, goals: GoalInputs) -> None:
        self._node, self._goals = node, goals
        self._open: dict[GoalRequest, tuple[Any, float]] = {}  # its handle, and when it began
        self._server = ActionServer(
            node,
            NavigateToPose,
            NAVIGATE_TO_POSE,
            self._execute,
            goal_callback=self._judge,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        # A handle shows a cancel only after the callback above has returned.
        node.every(POLL_S, self._look_for_cancel)

    def report(self, pose: Any, metres_left: float) -> None:
        if self._goals.active not in self._open:
            return
        (handle, began), node = self._open[self._goals.active], self._node
        feedback = NavigateToPose.Feedback(
            current_pose=pose,
            navigation_time=Duration(seconds=max(node.now() - began, 0)).to_msg(),
            estimated_time_remaining=Duration(
                seconds=metres_left / node.profile.driving_speed
            ).to_msg(),
            number_of_recoveries=self._goals.active.stops,
            distance_remaining=metres_left,
        )
        handle.publish_feedback(feedback)

    def _judge(self, goal: Any) -> GoalResponse:
        try:
            self._goals.request_for(goal.pose)
        except UserError as error:
            self._goals.refuse(error)
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    async def _execute(self, handle: Any) -> Any:
        ended: Any = Future(executor=self._node.executor)
        request = self._goals.request_for(handle.request.pose)
        request.on_end, self._open[request] = ended.set_result, (handle, self._node.now())
        self._goals.submit(request)
        ending, result = await ended, NavigateToPose.Result()
        del self._open[request]
        if ending == Ending.REACHED:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
            if hasattr(result, "error_msg"):  # not in Humble
                result.error_msg = NEWS[ending]
        return result

    def _look_for_cancel(self) -> None:
        newest = self._goals.waiting or self._goals.active
        if newest in self._open and self._open[newest][0].is_cancel_requested:
            self._goals.cancel()
