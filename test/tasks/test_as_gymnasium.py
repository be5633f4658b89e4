import numpy as np
import pytest

from cbrl_ros.errors import UserError

pytestmark = pytest.mark.td3
IDS = [f"cbrl_ros/{name}-v0" for name in ("Goal", "GoalChange", "Reach", "Avoid")]


@pytest.fixture
def gym():
    import gymnasium

    import cbrl_ros.envs  # noqa: F401

    return gymnasium


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_checker_finds_nothing(gym, env_id):
    from gymnasium.utils.env_checker import check_env

    check_env(gym.make(env_id).unwrapped)


@pytest.mark.parametrize("env_id", IDS)
def test_the_vector_form_gives_what_single_ones_give(gym, env_id):
    ours = gym.make_vec(env_id, 3, autoreset_mode="SameStep", max_episode_steps=150)
    singles = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": "SameStep"}, max_episode_steps=150)
    assert not isinstance(ours, type(singles))
    np.testing.assert_array_equal(ours.reset(seed=5)[0], singles.reset(seed=5)[0])
    ours.action_space.seed(0)
    endings = 0
    for _ in range(260):
        actions = ours.action_space.sample()
        *mine, info = ours.step(actions)
        *theirs, their_info = singles.step(actions)
        assert mine[0] in ours.observation_space
        for first, second in zip(mine, theirs, strict=True):
            np.testing.assert_allclose(first, second, atol=1e-6)
        for row in np.flatnonzero(mine[2] | mine[3]):
            endings += 1
            assert info["final_obs"][row] == pytest.approx(their_info["final_obs"][row], abs=1e-6)
            successes = (each["final_info"]["is_success"][row] for each in (info, their_info))
            assert len(set(successes)) == 1
    assert endings >= 3


def test_the_goal_moves_after_change_at_steps_whatever_the_episodes(gym):
    env = gym.make("cbrl_ros/GoalChange-v0", change_at=3)
    env.reset(seed=0)
    goals = []
    for _ in range(5):
        env.step(np.zeros(2, np.float32))
        env.reset()
        goals.append(env.unwrapped.task.goal[0])
    assert goals == [15, 15, 15, 5, 5]
    env.reset(seed=0, options={"steps": 4})
    assert env.unwrapped.task.goal[0] == 5


def test_the_robot_task_takes_a_world_and_a_robot(gym):
    env = gym.make("cbrl_ros/Reach-v0", world="corridor_large", robot="create3")
    assert env.reset(seed=0)[0].shape == (7 + 5,)


@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_usual_arguments_and_vector_wrappers_work(gym, env_id):
    from gymnasium.wrappers import vector

    single = gym.make(env_id, render_mode=None, max_episode_steps=3)
    single.reset(seed=0)
    assert [single.step(np.float32([-1, 0]))[3] for _ in range(3)] == [False, False, True]
    many = gym.make_vec(env_id, 2, render_mode=None, max_episode_steps=3)
    for wrapper in ("FlattenObservation", "NormalizeObservation", "RecordEpisodeStatistics"):
        many = getattr(vector, wrapper)(many)
    many.reset(seed=0)
    steps = [many.step(np.float32([[-1, 0], [-1, 0]])) for _ in range(8)]
    assert [step[3].all() for step in steps] == [False, False, True, False] * 2
    assert not steps[3][1].any()
    assert steps[6][4]["episode"]["l"].tolist() == [3, 3]


@pytest.mark.parametrize("action", [[0, 0, 0], [0], 0.5, [np.nan, 0], ["0", "1"], [[0, 0]], None])
def test_an_action_of_the_wrong_shape_or_type_is_refused_and_changes_nothing(gym, action):
    env = gym.make("cbrl_ros/Reach-v0").unwrapped
    before, _ = env.reset(seed=0)
    with pytest.raises(UserError, match="The action must be"):
        env.step(action)
    assert np.array_equal(env.task.observe()[0], before)
