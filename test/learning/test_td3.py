import copy
import subprocess
import sys

import numpy as np
import pytest

from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.layers import Reservoir
from cbrl_ros.learning.td3.memory import Memory, Recall, measure_memory
from cbrl_ros.learning.td3.settings import Additions, Td3Settings
from cbrl_ros.learning.td3.slow_chaos import SlowChaos
from cbrl_ros.learning.td3.trained import TrainedActor
from cbrl_ros.sim.goal_task import GoalTask

pytestmark = pytest.mark.td3
ACTORS = ["reservoir", "mlp", "mlp-noise", "random"]


class WithAdditions(Additions, Td3Settings):
    pass


def started(seeds, own=None, **settings):
    from cbrl_ros.learning.td3.learner import Learner

    group = WithAdditions if set(settings) & set(Additions.model_fields) else Td3Settings
    learner = Learner(group(**{"actor_units": 24} | settings), seeds, 5, 2, **own or {})
    task = GoalTask(seeds)
    learner.start(task.observe())
    return learner, task


def with_every_addition(seeds):
    shapes, source = [(6, 6), (7, 6), (6, 3)], np.random.default_rng(0)
    memory = Memory(*(source.normal(0, 0.3, shape).astype(np.float32) for shape in shapes))
    own = {"memory": memory, "chaos": SlowChaos(seeds, 2, [2.6] * len(seeds))}
    learner, task = started(seeds, own, return_steps=3, calm_share=0.5, saturation_cost=0.1)
    learner.exploration = 0.5
    return learner, task


def train(learner, task, steps):
    for _ in range(steps):
        action = learner.act()
        learner.learn(action, *task.step(action))


class TextbookTd3:
    """One agent of `learner` again, with torch's own layers, autograd and Adam."""

    def __init__(self, learner, agent):
        import torch

        update, self.settings, self.updates = learner.update, learner.settings, 0
        self.units = learner.layer.size
        self.actor = self.module(update.actor_network, update.actor.weights, agent, 0)
        self.critics = torch.nn.ModuleList(
            self.module(update.critic_network, update.critics.weights, agent, k) for k in (0, 1)
        )
        self.target_actor, self.target_critics = copy.deepcopy((self.actor, self.critics))
        self.actor_adam = torch.optim.Adam(self.actor.parameters(), self.settings.actor_rate)
        self.critic_adam = torch.optim.Adam(self.critics.parameters(), self.settings.critic_rate)

    @staticmethod
    def module(network, weights, agent, twin):
        from torch import nn

        layers = []
        for matrix in network.matrices(weights):
            matrix = matrix[agent, twin]
            inputs = matrix.shape[1] - network.bias
            layer = nn.Linear(inputs, len(matrix), network.bias)
            layer.weight.data.copy_(matrix[:, :inputs])
            if network.bias:
                layer.bias.data.copy_(matrix[:, -1])
            layers += [layer, nn.ReLU() if network.is_critic else nn.Tanh()]
        return nn.Sequential(*(layers[:-1] if network.is_critic else layers))

    def value(self, critic, state, action):
        import torch

        seen = state if self.settings.critic_input == "reservoir" else state[:, self.units :]
        return critic(torch.cat([action, seen], 1))

    def update(self, batch, agent, noise):
        import torch

        parts = (part[agent, 0].T.cpu() for part in vars(batch).values())
        action, state, reward, discount, after = parts
        state, after = state[:, :-1], after[:, :-1]
        with torch.no_grad():
            next_action = (self.target_actor(after) + noise).clamp(-1, 1)
            values = [self.value(critic, after, next_action) for critic in self.target_critics]
            target = reward + discount * torch.minimum(*values)
        self.critic_adam.zero_grad()
        sum(((self.value(q, state, action) - target) ** 2).mean() for q in self.critics).backward()
        self.critic_adam.step()
        self.updates += 1
        if self.updates % self.settings.policy_delay == 0:
            self.actor_adam.zero_grad()
            saturation = self.actor[:-1](state).cosh().log().sum(1).mean()
            loss = -self.value(self.critics[0], state, self.actor(state)).mean()
            (loss + self.settings.additions.saturation_cost * saturation).backward()
            self.actor_adam.step()
            targets = [*self.target_actor.parameters(), *self.target_critics.parameters()]
            sources = [*self.actor.parameters(), *self.critics.parameters()]
            for old, new in zip(targets, sources, strict=True):
                old.data.lerp_(new.data, self.settings.tau)


@pytest.mark.parametrize(
    ("device", "torch_only"),
    [("cpu", False), ("cpu", True), pytest.param("cuda", True, marks=pytest.mark.cuda)],
)
@pytest.mark.parametrize(
    "settings",
    [
        *({"actor": actor} for actor in ACTORS),
        {"critic_input": "reservoir", "policy_delay": 3, "bypass_gain": 2},
        {"buffer_size": 100, "batch_size": 16, "critic_layers": 3},
        {"saturation_cost": 0.1, "return_steps": 3, "calm_share": 0.5},
    ],
    ids=str,
)
def test_updates_match_td3_written_with_autograd(settings, device, torch_only, monkeypatch):
    import torch

    from cbrl_ros.learning.td3 import kernels
    from cbrl_ros.learning.td3.draws import Draws, Purpose

    if torch_only:
        monkeypatch.setattr(kernels, "can_compile", lambda kernel: False)
        monkeypatch.setattr(kernels, "quickest_view", lambda tensor: tensor)
    learner, task = started([5, 6], actor_rate=2e-3, critic_rate=1e-3, device=device, **settings)
    task.position[:] = 9, 8.1  # so that the batch holds a reward and an ending
    reference, update = TextbookTd3(learner, 1), learner.update
    draws = Draws([6], Purpose.TARGET_NOISE, (1, 2, 64), normal=True)
    train(learner, task, learner.settings.batch_size - 1)
    for _ in range(12):
        train(learner, task, 1)
        noise = torch.tensor(0.2 * draws.at(learner.steps)[0, 0].T).clamp(-0.5, 0.5)
        reference.update(learner.replay.batch, 1, noise if "mlp-noise" in settings.values() else 0)

    pairs = [
        (reference.actor, update.actor_network, update.actor.weights, 0),
        (reference.target_actor, update.actor_network, update.actor.target, 0),
        *((reference.critics[k], update.critic_network, update.critics.weights, k) for k in (0, 1)),
    ]
    for expected, network, weights, twin in pairs:
        ours = TextbookTd3.module(network, weights, 1, twin)
        torch.testing.assert_close(ours.state_dict(), expected.state_dict(), atol=2e-5, rtol=0)
    # Adam hides a gradient's scale, so the last ones are compared too.
    for expected, network, gradient, twin in [
        (reference.actor, update.actor_network, update.actor.gradient, 0),
        (reference.critics[1], update.critic_network, update.critics.gradient, 1),
    ]:
        ours = list(TextbookTd3.module(network, gradient, 1, twin).parameters())
        wanted = [parameter.grad for parameter in expected.parameters()]
        torch.testing.assert_close(ours, wanted, atol=1e-6, rtol=1e-3)


@pytest.mark.parametrize("actor", ACTORS)
def test_an_agent_runs_exactly_the_same_alone_and_in_a_population(actor):
    alone, together = started([7], actor=actor), started([3, 7, 9], actor=actor)
    train(*alone, 260)
    train(*together, 260)
    assert np.array_equal(alone[0].act()[0], together[0].act()[1])
    assert not np.array_equal(together[0].act()[0], together[0].act()[1])


@pytest.mark.parametrize(
    "settings", [{}, {"actor": "mlp-noise", "buffer_size": 500}, {"actor": "random"}], ids=str
)
def test_a_restored_learner_carries_on_exactly(settings, device, tmp_path):
    learner, task = started([1, 2], device=device, **settings)
    train(learner, task, 100)
    np.savez(tmp_path / "state.npz", **learner.state())
    resumed, resumed_task = started([1, 2], device=device, **settings)[0], copy.deepcopy(task)
    resumed.restore(np.load(tmp_path / "state.npz"))
    train(learner, task, 120)
    train(resumed, resumed_task, 120)
    assert np.array_equal(learner.act(), resumed.act())


def test_the_additions_depend_on_no_other_seed_and_are_restored_and_stored():
    (alone, task), together = with_every_addition([7]), with_every_addition([3, 7])
    train(alone, task, 150)
    resumed = with_every_addition([7])[0]
    resumed.restore(alone.state())
    train(resumed, task, 110)
    train(*together, 260)
    assert np.array_equal(resumed.act()[0], together[0].act()[1])
    stored, actors = TrainedActor.from_arrays(resumed.trained().arrays()), resumed.policy()
    for seen in np.random.default_rng(0).random((4, 1, 1, 5)):
        assert stored(seen[0, 0]) == pytest.approx(actors(seen)[0, 0], abs=1e-5)


def test_a_return_of_several_steps_stops_at_the_end_of_an_episode():
    learner, _ = started([1], return_steps=3, discount=0.5)
    for step, ending in enumerate(["", "", "", "terminated", "", "truncated", ""], 1):
        seen, flags = np.full((1, 5), step), ([ending == "terminated"], [ending == "truncated"])
        learner.learn(learner.act(), [2.0**step], seen, *flags, -seen)
    batch = learner.replay.batch
    assert batch.reward.flatten()[:7].tolist() == [6, 12, 16, 16, 64, 64, 128]
    assert batch.discount.flatten()[:7].tolist() == [0.125, 0, 0, 0, 0.25, 0.5, 0.5]
    assert batch.next_features[0, 0, -2, :7].tolist() == [3, 4, 4, 4, -6, -6, 7]


@pytest.mark.parametrize(("effect", "least", "most"), [(20, 0.9, 1.1), (0.25, 0.1, 0.4)])
def test_a_delayed_action_is_remembered_as_strongly_as_it_matters(effect, least, most):
    actions = np.random.default_rng(0).uniform(-1, 1, (1500, 1))
    seen = (actions + effect * np.roll(actions, 1)).cumsum(0)
    seen = np.vstack([[0], seen[:-1]])
    memory = measure_memory(seen, actions, np.zeros(1500), np.zeros(1500, bool), 1)
    recall, remembered = Recall(memory, (), 1), []
    for observation, action in zip(seen, actions, strict=True):
        remembered.append(recall.see(observation)[-1])
        recall.did(action)
    assert abs(np.corrcoef(remembered[20:], actions[19:-1, 0])[0, 1]) > 0.95
    assert least < np.std(remembered[20:]) < most


def test_slow_chaos_is_slow_and_even_and_dies_in_a_calm_reservoir():
    chaos, outputs = SlowChaos(range(21), 2, [0.8] + [2.6] * 20), []
    for _ in range(3000):
        chaos.step()
        outputs.append(chaos.output.copy())
    calm, chaotic = np.split(np.array(outputs[200:]), [1], axis=1)
    assert np.abs(calm).max() < 1e-3
    assert chaotic.std(axis=0).min() > 0.5 > np.abs(chaotic.mean(axis=0)).max()
    assert np.corrcoef(chaotic[8:].ravel(), chaotic[:-8].ravel())[0, 1] > 0.5


@pytest.mark.parametrize("place", range(6))
def test_a_wrong_shape_or_nan_is_refused_and_changes_nothing(place):
    learner, task = with_every_addition([1, 2])
    train(learner, task, 70)
    before, seen, flags = learner.state(), task.observe(), np.array([True, False])
    step = [learner.act(), np.ones(2), seen, ~flags, flags, seen]
    wrongs = [step[place][:1], step[place][0]]
    wrongs += [] if step[place].dtype == bool else [step[place] * np.nan, step[place] + np.inf]
    for wrong in wrongs:
        with pytest.raises(UserError, match="must be"):
            learner.learn(*step[:place], wrong, *step[place + 1 :])
        if place == 2:
            with pytest.raises(UserError, match="must be"):
                learner.start(wrong)
    np.testing.assert_equal(learner.state(), before)


def test_a_trained_actor_refuses_nan_and_goes_on_unharmed():
    learner, task = with_every_addition([1])
    actor, twin, [seen] = learner.trained(), learner.trained(), task.observe()
    for wrong in (seen * np.nan, seen[:4], seen[None]):
        with pytest.raises(UserError, match="must be"):
            actor(wrong)
    assert np.array_equal(actor(seen), twin(seen))


def test_a_state_of_another_size_is_refused():
    with pytest.raises(UserError, match="do not fit"):
        started([1], actor_units=8)[0].restore(started([1])[0].state())


def test_flags_given_as_integers_mean_what_booleans_do():
    states = []
    for kind in (bool, int):
        learner, _ = started([1, 2, 3, 4], reset_reservoir=True)
        first, last = np.full((4, 5), 0.25), np.full((4, 5), 0.75)
        terminated, truncated = np.array([[0, 0, 1, 0], [0, 0, 0, 1]], kind)
        learner.learn(learner.act(), np.ones(4), first, terminated, truncated, last)
        states.append(learner.state())
    np.testing.assert_equal(*states)


def test_a_time_out_is_not_terminal_and_keeps_its_last_state():
    learner, _ = started([1, 2])
    first, last = np.full((2, 5), 0.25), np.full((2, 5), 0.75)
    terminated = np.array([True, False])
    learner.learn(learner.act(), np.ones(2), first, terminated, ~terminated, last)
    record = learner.replay.newest
    assert record.discount.flatten().tolist() == pytest.approx([0, 0.95])
    assert record.next_features[1, 0, -6:-1, 0].tolist() == [0.75] * 5


@pytest.mark.parametrize("actor", ACTORS)
def test_only_ordinary_td3_adds_noise_to_its_actions(actor):
    learner, task = started([4], actor=actor)
    plain = learner.policy()(task.observe()[:, None])[:, 0]
    assert np.array_equal(learner.act(), plain) == (actor != "mlp-noise")


def test_the_reservoir_is_drawn_as_the_paper_says():
    reservoir = Reservoir.drawn(Td3Settings(), [0, 0], 5, g=[2.2, 0.8])
    radii = np.abs(np.linalg.eigvals(reservoir.recurrent)).max(axis=1)
    assert radii == pytest.approx([2.2, 0.8], rel=1e-4)
    assert (reservoir.recurrent != 0).mean() == pytest.approx(0.1, abs=0.01)
    assert 0.49 < np.abs(reservoir.inputs).max() <= 0.5


@pytest.mark.parametrize("actor", ACTORS)
def test_a_stored_actor_acts_as_its_learner_does(actor, device, tmp_path):
    learner, task = started([1, 2], actor=actor, bypass_gain=3, device=device)
    train(learner, task, 80)
    np.savez(tmp_path / "actor.npz", **learner.trained(1).arrays())
    stored, policy = TrainedActor.from_arrays(np.load(tmp_path / "actor.npz")), learner.policy()
    for seen in np.random.default_rng(0).random((4, 2, 1, 5)):
        assert stored(seen[1, 0]) == pytest.approx(policy(seen)[1, 0], abs=1e-5)


def test_a_stored_actor_needs_no_torch():
    code = "import sys, cbrl_ros.learning.td3.trained; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_torch_module_learns_as_the_built_in_actor_does(device):
    from torch import nn

    from cbrl_ros.learning.td3.networks import ModuleNetwork

    module = ModuleNetwork(lambda: nn.Sequential(nn.Linear(29, 2, bias=False), nn.Tanh()))
    own, built_in = started([1], {"actor": module}, g=0.5, device=device), started([1], g=0.5)
    own[0].restore(built_in[0].state())
    before = built_in[0].readout()
    train(*own, 90)
    train(*built_in, 90)
    assert np.abs(built_in[0].readout() - before).max() > 1e-3
    assert own[0].state()["actor_weights"] == pytest.approx(
        built_in[0].state()["actor_weights"], abs=1e-5
    )


def test_cuda_without_a_device_is_refused(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(UserError, match="no CUDA device"):
        started([0], device="cuda")
