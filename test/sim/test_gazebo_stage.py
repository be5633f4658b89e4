"""What Gazebo is given, and what is made of its messages. None of this needs Gazebo."""

from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sdf_text import OFFICE

from cbrl_ros.files import shipped_names
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.gazebo import model
from cbrl_ros.sim.gazebo.bridge_table import SHIPPED_TABLE, read_bridge_table, write_bridge_table
from cbrl_ros.sim.gazebo.readings import Gatherer
from cbrl_ros.sim.gazebo.world import prepare_world
from cbrl_ros.sim.sdf import load_scene

KHEPERA = load_profile("khepera")
TOPICS = [*model.range_topics(KHEPERA), model.ODOMETRY, model.TRUE_POSE]


def prepared(profile, name="corridor"):
    return fromstring(prepare_world(load_scene(name), profile, np.zeros(3), 1, None))


def gather(messages):
    """Each message carries its own stamp as its value, so that a mixed set shows."""
    gatherer = Gatherer(KHEPERA, seed=0)
    sets = [gatherer.add(topic, stamp, [float(stamp)] * 3) for stamp, topic in messages]
    sets = [readings for readings in sets if readings]
    for readings in sets:
        values = [*readings.true_ranges + model.SETBACK_M, *readings.odometry, *readings.pose]
        assert values == pytest.approx([readings.stamp_ns] * 14)
    return [readings.stamp_ns for readings in sets]


def whole(*stamps):
    return [(stamp, topic) for stamp in stamps for topic in TOPICS]


@pytest.mark.parametrize("robot", shipped_names("config/robots", ".yaml"))
def test_the_model_and_the_bridge_follow_the_profile(robot, tmp_path):
    profile = load_profile(robot)
    body = prepared(profile).find(f"world/model[@name='{model.MODEL}']")
    assert float(body.findtext("plugin/wheel_separation")) == profile.wheel_separation
    if profile.footprint:
        assert len(body.findall(".//collision//box")) == len(profile.footprint)
    else:
        assert float(body.findtext(".//collision[@name='shell']//radius")) == profile.radius
    yaws = [float(s.findtext("pose").split()[5]) for s in body.findall(".//sensor[lidar]")]
    assert yaws == pytest.approx([0] if model.has_scanner(profile) else profile.bearings, abs=0.01)

    write_bridge_table(tmp_path / "bridge.yaml", profile)
    bridged = {f"/{row['topic_name']}" for row in read_bridge_table(tmp_path / "bridge.yaml")}
    used = {e.text for e in body.iter() if e.tag in ("topic", "odom_topic")}
    assert bridged == used - {f"/{model.CONTACTS}"} | {body.find("plugin/output").get("topic")}


def test_the_default_robot_is_bridged_by_the_shipped_table(tmp_path):
    write_bridge_table(tmp_path / "bridge.yaml", KHEPERA)
    assert read_bridge_table(tmp_path / "bridge.yaml") == read_bridge_table(SHIPPED_TABLE)


def test_a_world_that_has_its_own_physics_gets_only_ours():
    world = prepared(KHEPERA, OFFICE).find("world")
    assert [physics.findtext("max_step_size") for physics in world.findall("physics")] == ["0.004"]
    assert len(world.findall("plugin[@filename='gz-sim-physics-system']")) == 1
    assert world.find(".//include") is None


@given(st.integers(2, 100))
def test_a_control_period_is_a_whole_number_of_physics_steps(rate):
    timing = model.PhysicsTiming.of(KHEPERA.model_copy(update={"control_rate": rate}))
    assert timing.period_ms % timing.step_ms == 0
    assert int(1000 / timing.rate) == timing.period_ms == round(1000 / rate)


@given(st.lists(st.floats(0, 5), min_size=len(TOPICS), max_size=len(TOPICS)))
def test_topics_that_lag_by_any_amounts_give_every_set_in_order(lags):
    lag = dict(zip(TOPICS, lags, strict=True))
    messages = sorted(whole(*range(1, 9)), key=lambda message: message[0] + lag[message[1]])
    assert gather(messages) == list(range(1, 9))


@given(st.permutations(whole(1, 2, 3)))
def test_messages_in_any_order_are_never_mixed_or_given_twice(messages):
    stamps = gather(messages)
    assert 1 <= len(stamps) == len(set(stamps))


def test_a_lost_message_costs_only_its_own_set():
    assert gather(whole(1) + whole(2)[1:] + whole(3)) == [1, 3]


def test_what_was_left_before_a_reset_is_not_used_after_it():
    assert gather(whole(2)[1:] + whole(1) + whole(2)[:1] + whole(3)) == [1, 3]
