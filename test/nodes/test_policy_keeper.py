from unittest.mock import Mock

from cbrl_ros.nodes.agents.policy_keeper import PolicyKeeper


def test_a_full_disk_is_logged_once_and_saving_goes_on_when_there_is_room(tmp_path):
    logger, policy = Mock(), Mock()
    keeper = PolicyKeeper(str(tmp_path), logger)
    policy.save.side_effect = [OSError("No space left"), OSError("No space left"), None]
    failing = []
    for _ in range(3):
        keeper.save_soon(policy)
        keeper.wait()
        failing.append(keeper.failing)
    assert failing == [True, True, False]
    logger.error.assert_called_once()
    policy.save.assert_called_with(tmp_path / "policy.npz")
