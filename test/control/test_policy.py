import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cbrl_ros
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.policy import load_policy
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.task_policy import load_task_policy
from cbrl_ros.errors import Notice, UserError
from cbrl_ros.experiments.training import Job
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.settings import RETIRED
from cbrl_ros.sim.sdf import load_world

KHEPERA = load_profile("khepera")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    learner = LearnerSettings(neurons=12, turn_gain=3.0)
    fleet = Job(load_world("corridor"), KHEPERA, learner=learner).fleet([0])
    fleet.run(100, 100)
    path = tmp_path_factory.mktemp("policy") / "policy.npz"
    fleet.agent.save(path)
    return path, fleet.critic


def test_saving_and_loading_changes_nothing(saved):
    path, critic = saved
    loaded = esn_agent(str(path), KHEPERA, LearnerSettings(), [5]).critic
    critic.interrupt()
    seen = np.linspace(0.05, 0.25, 8)[None], np.zeros((1, 3)), None
    assert loaded.observe(*seen).value != 0
    assert np.array_equal(loaded.observe(*seen).pack(), critic.observe(*seen).pack())
    assert loaded.settings.model_dump() == critic.settings.model_dump()


def test_a_given_setting_wins_unless_the_reservoir_was_made_from_it(saved):
    path, _ = saved
    settings = esn_agent(str(path), KHEPERA, LearnerSettings(wander=0), [0]).critic.settings
    assert (settings.wander, settings.turn_gain) == (0, 3.0)
    usual = LearnerSettings().turn_gain
    critic = esn_agent(str(path), KHEPERA, LearnerSettings(turn_gain=usual), [0]).critic
    assert critic.settings.turn_gain == usual
    with pytest.raises(UserError, match="made with neurons 12"):
        esn_agent(str(path), KHEPERA, LearnerSettings(neurons=50), [0])


def test_a_policy_for_other_sensors_is_refused_with_both_layouts(saved):
    with pytest.raises(UserError, match=r"sensors of 'khepera' .*90, 45.* 'thymio'"):
        cbrl_ros.load(saved[0]).attach(cbrl_ros.make("avoid", robot="thymio"))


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


def test_damage_that_hides_arrays_is_refused(saved, tmp_path):
    content = bytearray(saved[0].read_bytes())
    entries = [found.start() for found in re.finditer(b"PK\x01\x02", content)]
    content[entries[-2] + 33] ^= 0x55  # the length of its comment
    (tmp_path / "p.npz").write_bytes(content)
    with pytest.raises(UserError, match="table of contents is damaged"):
        load_policy(tmp_path / "p.npz")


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


@pytest.mark.parametrize("version", [1, 2])
def test_an_esn_policy_of_an_earlier_format_opens_whole_and_drives_well(version, tmp_path):
    path = Path(__file__).with_name(f"policy_v{version}.npz")
    agent, stored = cbrl_ros.load(path), dict(np.load(path))
    scores = cbrl_ros.evaluate(agent, cbrl_ros.make("avoid", world="corridor"), 4)
    assert scores["net_speed_mps"] > 0.2 and scores["contacts"] == 0
    again = load_policy(path)
    settings = json.loads(str(stored.pop("header")))["settings"]
    assert all(again.settings[k] == v for k, v in settings.items() if k not in RETIRED)
    assert all(np.array_equal(again.arrays[name], array) for name, array in stored.items())


@pytest.mark.parametrize(
    ("name", "action"), [("gym", [-1.213147]), ("reach", [0.652807, 0.752926])]
)
def test_a_td3_policy_of_format_1_acts_as_it_did(name, action):
    path = Path(__file__).with_name(f"td3_{name}_v1.npz")
    policy, agent = load_task_policy(path), cbrl_ros.load(path)
    observation = np.full(policy.stored.task["observation_size"], 0.5)
    assert policy(observation) == pytest.approx(action, abs=1e-5)
    assert agent(observation) == pytest.approx(action, abs=1e-5)


def test_a_policy_drives_by_the_numbers_in_its_file(saved, tmp_path):
    def speed(**tuning):
        policy = load_policy(saved[0])
        replace(policy, tuning={**policy.tuning, **tuning}).save(tmp_path / "tuned.npz")
        scores = cbrl_ros.evaluate(cbrl_ros.load(tmp_path / "tuned.npz"), cbrl_ros.make("avoid"), 1)
        return scores["net_speed_mps"]

    changes = ({}, {"climb_steps": 8}, {"agility": 2}, {"chaos_leak": 0.5}, {"drift_steps": 5})
    assert len({speed(**change) for change in changes}) == len(changes)


def test_a_policy_from_before_the_predictor_drives_a_late_robot_too():
    agent, late = cbrl_ros.load(Path(__file__).with_name("policy_v2.npz")), {"sensor_delay": 0.25}
    scores = cbrl_ros.evaluate(agent, cbrl_ros.make("avoid", world="corridor", **late), 3)
    assert scores["net_speed_mps"] > 0.2 and scores["contacts"] == 0


def test_a_policy_on_a_very_different_body_says_so(saved, cbrl, tmp_path):
    (tmp_path / "wide.yaml").write_text("based_on: khepera\nbody_diameter: 0.2\n")
    with pytest.warns(Notice, match="very different body: body_diameter 0.13 there and 0.2 here"):
        cbrl_ros.load(saved[0]).attach(cbrl_ros.make("avoid", robot=tmp_path / "wide.yaml"))
    short = ["corridor_large", "--drive-minutes", 0.05, "--seeds", 0]
    for robot, said in (("khepera", 0), (tmp_path / "wide.yaml", 1)):
        out = tmp_path / str(said)
        status, printed = cbrl("evaluate", saved[0], *short, "--robot", robot, "--out", out)
        assert (status, printed.count("very different body")) == (0, said)
        assert (out / "report.html").read_text().count("very different body") == said
