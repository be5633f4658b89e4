"""Simulator, critic, actor and guard in one loop, for many seeds at once."""

from collections.abc import Callable, Sequence

import numpy as np

from cbrl_ros.control.controllers import make_actor, make_critic
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.robot.guard import Executed, Guard, GuardSettings
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.scoring import Trace

REPORT_STEPS = 100


class Fleet:
    """The nodes do in each control step exactly what `run` does."""

    def __init__(
        self,
        simulator: DriveSimulator,
        seeds: Sequence[int],
        learner: LearnerSettings,
        guard: GuardSettings,
        policy: str = "",
    ) -> None:
        self.simulator = simulator
        self.critic = make_critic(policy, simulator.profile, learner, seeds)
        self.actor = make_actor(policy, simulator.profile, learner, seeds)
        self.guard = Guard(simulator.profile, guard, len(seeds))
        self._executed: Executed | None = None

    def run(
        self, steps: int, learning_steps: int, report: Callable[[int], bool] | None = None
    ) -> list[Trace]:
        """Learns during the first `learning_steps` and is frozen after. Gives each seed's trace.

        `report` hears of finished steps, summed over the seeds, and answers whether to go on.
        """
        simulator, count = self.simulator, len(self.simulator.pose)
        pose = np.empty((steps, count, 3), dtype=np.float32)
        touching, stopped = np.empty((2, steps, count), dtype=bool)
        penalty, reward, value, exploration = np.empty((4, steps, count), dtype=np.float32)
        for step in range(steps):
            self.critic.learning = step < learning_steps
            ranges = simulator.sense()
            outlook = self.critic.observe(ranges, simulator.odometry, self._executed)
            wanted = self.actor.act(outlook, ranges)
            self._executed = self.guard.step(ranges, wanted, outlook.balance)
            pose[step] = simulator.pose
            simulator.step(self._executed.wheels)
            touching[step], stopped[step] = simulator.touching, self._executed.stopped
            penalty[step], value[step] = outlook.penalty, outlook.value
            reward[step], exploration[step] = outlook.reward, outlook.exploration
            if report and (step + 1) % REPORT_STEPS == 0 and not report(REPORT_STEPS * count):
                steps = step + 1
                break
        together = Trace(pose, touching, stopped, penalty, reward, value, exploration)
        return [together[:steps, index] for index in range(count)]
