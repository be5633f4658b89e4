"""The critic node. It begins each control step, and keeps the learning schedule."""

from typing import Any

from std_msgs.msg import Float64

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.controllers import esn_agent, is_file
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.topics import CriticStep, Given, Mode, Signals
from cbrl_ros.nodes.agents.policy_keeper import PolicyKeeper
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS
from cbrl_ros.nodes.settings import RobotChoice, Saving, Wiring
from cbrl_ros.nodes.stepping import LONGEST_STEP, SteppingNode

LONGEST_COUNTED_S = 1.0


class CriticNode(SteppingNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("critic", Schedule, LearnerSettings, Saving, **options)
        schedule, wiring = self.settings(Schedule), self.settings(Wiring)
        self._use_policy(self.settings(RobotChoice).policy, self.settings(LearnerSettings))
        self._keeper = PolicyKeeper(wiring.out, self.get_logger())
        self._learning_steps = self.profile.steps_in(schedule.learn_minutes)
        self._last_step = self._learning_steps + self.profile.steps_in(schedule.drive_minutes)
        self._told_to_learn: bool | None = None
        self._unsaved = self._faulty = self._over = False
        self._elapsed = 0.0

        self._publish_output = self.record_publisher(topics.CRITIC_OUTPUT, LOOP_QOS)
        self._publish_step = self.record_publisher(topics.CRITIC_STEP, HISTORY_QOS)
        self._signal_publishers = {
            name: self.create_publisher(Float64, topic, 10)
            for name, topic in topics.SIGNAL_TOPICS.items()
        }
        if wiring.steps_topic:
            self.on_record(wiring.steps_topic, self._on_recorded_step, HISTORY_QOS)
        self.every(self.settings(Saving).save_interval, self._save_progress)
        self.serve("save", self._save)
        self.serve("load", self._load)
        self.serve("freeze", lambda: self._set_learning(False))
        self.serve("resume", lambda: self._set_learning(True))

    def close(self) -> None:
        self._keeper.wait()
        self._save_progress()
        self._keeper.wait()

    def on_reading(self) -> None:
        # An actor that missed a step would be out of step with a later replay.
        if self._stamp is None and not (
            self.lockstep or self.count_subscribers(topics.CRITIC_OUTPUT)
        ):
            return
        if (stamp := self._next_stamp()) is not None and not self._over:
            self._step(self._given(stamp), self.readings.ranges)

    def _given(self, stamp: float) -> Given:
        """Closes the last step. Only time in which the learner drove counts for the schedule."""
        answers = self._begin(stamp)
        answer, follows = answers[0], False
        if answer.mode == Mode.LEARNER:
            gap = stamp - answer.stamp
            periods = gap / self.profile.period
            self._elapsed += periods if 0 < gap <= LONGEST_COUNTED_S else 1
            follows = len(answers) == 1 and 0 < periods <= LONGEST_STEP
        stopped = any(a.stopped and a.mode == Mode.LEARNER for a in answers)
        executed = answer.expected_left, answer.expected_right, stopped, answer.overridden
        learning = self._told_to_learn
        if learning is None:
            learning = round(self._elapsed) < self._learning_steps
        self._over = round(self._elapsed) >= self._last_step
        x, y, yaw = self.readings.pose.tolist()
        return Given(
            stamp,
            self._elapsed,
            learning and not self._over,
            follows,
            *executed,
            x,
            y,
            yaw,
            answer.delay,
        )

    def _step(self, given: Given, ranges: Floats) -> None:
        was_learning, self.critic.learning = self.critic.learning, bool(given.learning)
        output = self.critic.observe(ranges[None].copy(), given.pose, given.executed)
        if not self._over:
            self._publish_output([given.stamp, *output.pack().tolist()])
        signals = Signals(*(float(getattr(output, name)[0]) for name in Signals._fields))
        self._publish_step(CriticStep(given, signals, ranges).pack())
        for name, publisher in self._signal_publishers.items():
            if publisher.get_subscription_count():
                publisher.publish(Float64(data=getattr(signals, name)))
        self._unsaved |= bool(given.learning and given.follows)
        if was_learning and not given.learning:
            self._save_progress()
        if signals.faulty and not self._faulty:
            self.get_logger().error("The critic diverged, and fell back to its last good state.")
        self._faulty = bool(signals.faulty)

    def _on_recorded_step(self, data: Any) -> None:
        step = CriticStep.unpack(data)
        self._step(step.given, step.ranges)
        self._unsaved = False

    def _use_policy(self, policy: str, learner: LearnerSettings) -> None:
        seeds = [self.settings(RobotChoice).seed]
        self._agent = esn_agent(policy, self.profile, learner, seeds)
        self.critic = self._agent.critic

    def _save_progress(self) -> None:
        if self._unsaved or self._keeper.failing:
            self._keeper.save_soon(self._agent.policies()[0])
            self._unsaved = False

    def _save(self) -> str:
        return f"Saved {self._keeper.save(self._agent.policies()[0])}."

    def _load(self) -> str:
        policy = self.get_parameter("policy").value
        policy = policy if is_file(policy) else str(self._keeper.path)
        # A system gives its nodes every setting, so only those off their defaults were chosen.
        chosen = self.settings(LearnerSettings).model_dump(exclude_defaults=True)
        self._use_policy(policy, LearnerSettings.checked(chosen))
        self._unsaved = False
        return f"Loaded {policy}."

    def _set_learning(self, learning: bool) -> str:
        self._told_to_learn = learning
        return "Learning." if learning else "Frozen."
