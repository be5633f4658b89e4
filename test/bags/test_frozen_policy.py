import numpy as np
import pytest

from cbrl_ros.bags import frozen_policy
from cbrl_ros.bags.series import Series
from cbrl_ros.bags.steps import Steps
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.topics import Given, Signals
from cbrl_ros.robot.profile import load_profile

KHEPERA = load_profile("khepera")


@pytest.mark.parametrize("count", [1, 19, 21, 100, 333])
def test_stretches_side_by_side_give_what_one_unbroken_run_does(request, monkeypatch, count):
    monkeypatch.setattr(frozen_policy, "WASHOUT", 20)
    monkeypatch.setattr(frozen_policy, "SHORTEST_STRETCH", 50)
    policy = str(request.config.rootpath / "test" / "control" / "policy_v2.npz")
    random = np.random.default_rng(count)
    given = Series(Given._fields, np.arange(count) / 10, random.uniform(0, 0.2, (count, 12)))
    given["follows"][:] = random.random(count) < 0.95
    given["overridden"][:] = random.random(count) < 0.1
    given["stopped"][:] = given["overridden"] * (random.random(count) < 0.5)
    given["delay"][:] = 0
    steps = Steps(given, random.uniform(0.05, 0.25, (count, 8)))

    found, _ = frozen_policy.run_frozen(steps, policy, KHEPERA)

    critic = esn_agent(policy, KHEPERA, LearnerSettings()).critic
    critic.learning = False
    for step in range(count):
        one, ranges = steps[step]
        outlook = critic.observe(ranges[None], one.pose, one.executed)
        expected = [getattr(outlook, name)[0] for name in Signals._fields]
        assert found.values[step, : len(expected)] == pytest.approx(expected, abs=1e-7)
