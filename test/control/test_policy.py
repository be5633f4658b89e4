import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.control.controllers import make_critic
from cbrl_ros.control.policy import load_policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.training import Job
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.sdf import load_world

KHEPERA = load_profile("khepera")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    learner = LearnerSettings(neurons=12, turn_gain=3.0)
    fleet = Job(load_world("corridor"), KHEPERA, learner=learner).fleet([0])
    fleet.run(100, 100)
    path = tmp_path_factory.mktemp("policy") / "policy.npz"
    fleet.critic.policy().save(path)
    return path, fleet.critic


def test_saving_and_loading_changes_nothing(saved):
    path, critic = saved
    loaded = make_critic(str(path), KHEPERA, LearnerSettings(), [5])
    critic.interrupt()
    seen = np.linspace(0.05, 0.25, 8)[None], np.zeros((1, 3)), None
    assert loaded.observe(*seen).value != 0
    assert np.array_equal(loaded.observe(*seen).pack(), critic.observe(*seen).pack())
    assert loaded.settings.model_dump() == critic.settings.model_dump()


def test_a_given_setting_wins_unless_the_reservoir_was_made_from_it(saved):
    path, _ = saved
    settings = make_critic(str(path), KHEPERA, LearnerSettings(wander=0), [0]).settings
    assert (settings.wander, settings.turn_gain) == (0, 3.0)
    usual = LearnerSettings().turn_gain
    critic = make_critic(str(path), KHEPERA, LearnerSettings(turn_gain=usual), [0])
    assert critic.settings.turn_gain == usual
    with pytest.raises(UserError, match="made with neurons 12"):
        make_critic(str(path), KHEPERA, LearnerSettings(neurons=50), [0])


def test_a_policy_for_other_sensors_is_refused_with_both_layouts(saved):
    with pytest.raises(UserError, match=r"sensors of 'khepera' .*90, 45.* 'thymio'"):
        load_policy(saved[0], load_profile("thymio"))


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_flipped_file_is_refused_or_unchanged(saved, place, cut):
    path, _ = saved
    content = bytearray(path.read_bytes())
    index = int(place * len(content))
    content[index] ^= 0x55
    damaged = path.with_name("damaged.npz")
    damaged.write_bytes(content[:index] if cut else content)
    try:
        arrays = load_policy(damaged).arrays
    except UserError as error:
        assert "damaged" in str(error)
    else:
        assert all(np.array_equal(arrays[k], v) for k, v in load_policy(path).arrays.items())


def test_pickled_data_is_never_loaded(saved, tmp_path):
    np.savez(tmp_path / "p.npz", **dict(np.load(saved[0])) | {"bias": np.array([{}], dtype=object)})
    with pytest.raises(UserError, match="allow_pickle"):
        load_policy(tmp_path / "p.npz")


def test_a_newer_format_and_weights_that_are_not_numbers_are_refused(saved, tmp_path):
    entries = dict(np.load(saved[0]))
    header = json.loads(str(entries["header"])) | {"version": 99}
    np.savez(tmp_path / "new.npz", **entries | {"header": json.dumps(header)})
    with pytest.raises(UserError, match="version 99; upgrade"):
        load_policy(tmp_path / "new.npz")
    policy = load_policy(saved[0])
    broken = policy.arrays | {"readout": np.nan * policy.arrays["readout"]}
    replace(policy, arrays=broken).save(tmp_path / "nan.npz")
    with pytest.raises(UserError, match="'readout' is damaged"):
        load_policy(tmp_path / "nan.npz")


@pytest.mark.parametrize(
    "version, pose", [(1, [-0.8013, 0.8221, 4.6425]), (2, [-0.7794, 0.8232, 3.0262])]
)
def test_a_policy_of_each_format_still_drives_as_it_did(version, pose):
    stored = str(Path(__file__).with_name(f"policy_v{version}.npz"))
    (trace,) = Job(load_world("corridor"), KHEPERA, policy=stored).fleet([1]).run(40, 0)
    assert trace.pose[-1] == pytest.approx(pose, abs=0.002)
