import csv
import json
import shutil
import signal

import numpy as np
import pytest
from bag_samples import (
    EPOCH,
    Sample,
    corridor_drive,
    explorer,
    keyboard,
    room_drive,
    straight_drive,
    write_folder,
    write_mcap,
)

from cbrl_ros import EsnActorCritic, make
from cbrl_ros.bags.drive import read_drive
from cbrl_ros.bags.settings import BagChoice
from cbrl_ros.control.critic import Critic
from cbrl_ros.control.policy import load_policy


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(params=[explorer, keyboard])
def explored(request, tmp_path):
    """Sensors and commands only, from a simulator at half of real time."""
    return write_mcap(tmp_path / "a.mcap", corridor_drive(request.param, 3, slowness=2))


@pytest.mark.parametrize("metadata", [True, False])
def test_a_public_turtlebot3_bag_gives_its_known_figures(cbrl, shared, tmp_path, metadata):
    bag = shared / "bags" / "turtlebot3_walker"
    if not metadata:
        shutil.copyfile(bag / "rosbag_0.db3", tmp_path / "rosbag_0.db3")
    status, printed = cbrl("analyze", bag if metadata else tmp_path, "--out", tmp_path / "out")
    assert status == 0
    assert "29.8 s, a path of 4.76 m, nearest range 0.278 m" in printed


def test_analyze_says_what_it_chose_and_writes_the_series(cbrl, tmp_path):
    bag, out = write_folder(tmp_path / "drive", straight_drive("/r1")), tmp_path / "out"
    status, printed = cbrl("analyze", bag, "--out", out)
    assert status == 0
    assert "ranges /r1/scan; odometry /r1/odom; commands /r1/cmd_vel" in printed
    assert (summary(out)["distance_m"], summary(out)["near_misses"]) == (pytest.approx(2), 1)
    assert [float(row["x_m"]) for row in table(out / "odometry.csv")][::50] == [0, 1, 2]
    nearest = min(table(out / "ranges.csv"), key=lambda row: float(row["range_m"]))
    assert nearest == {"time_s": "5", "sensor": "/r1/scan[2] 90°", "range_m": "0.25"}
    assert (out / "report.html").read_text().count("<img") == 3


def test_a_known_robots_nearest_range_is_still_as_reported(cbrl, tmp_path):
    bag, out = write_mcap(tmp_path / "a.mcap", straight_drive()), tmp_path / "out"
    assert cbrl("analyze", bag, "--robot", "turtlebot3", "--out", out)[0] == 0
    assert summary(out)["min_range_m"] == 0.25
    from_rim = np.hypot(0.25, 0.032) - 0.105
    assert float(table(out / "near_misses.csv")[0]["nearest_m"]) == pytest.approx(from_rim)


def test_a_policy_tells_which_robot_a_foreign_bag_is_from(cbrl, tmp_path):
    bag, policy = write_mcap(tmp_path / "a.mcap", room_drive(seconds=5)), tmp_path / "policy.npz"
    EsnActorCritic("turtlebot3").learn(make("avoid", world="corridor_large"), 1).save(policy)
    assert cbrl("analyze", bag, "--policy", policy, "--out", tmp_path / "out")[0] == 0
    assert summary(tmp_path / "out")["robot"] == "turtlebot3"
    assert table(tmp_path / "out/policy.csv")


def test_bags_are_compared_on_one_page_where_names_stay_text(cbrl, tmp_path):
    odd = Sample("/<script>x</script>", "=1+1", EPOCH, b"")
    first = write_mcap(tmp_path / "<b>&.mcap", [odd, *straight_drive(r"/$\frac$<i>")])
    second, out = write_mcap(tmp_path / "b.mcap", straight_drive()[:1]), tmp_path / "out"
    assert cbrl("analyze", first, second, "--out", out)[0] == 0
    assert [bag["duration_s"] for bag in summary(out)["bags"]] == [10, 0]
    page = (out / "report.html").read_text()
    assert "&lt;script&gt;" in page and not any(tag in page for tag in ("<script", "<b>", "<i>"))
    assert table(out / "bag1_topics.csv")[-1]["type"] == "'=1+1"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analyze", "nowhere"], "No bag nowhere"),
        (["analyze", "empty"], "holds no .mcap or .db3 file"),
        (["analyze", "chat.mcap"], "It holds /chat (acme/msg/Chat, 1 messages)"),
        (["analyze", *["a.mcap"] * 17], "limit of 16"),
        (["analyze", "a.mcap", "--policy", "nothing.npz"], "Cannot read nothing.npz"),
        (["learn", "a.mcap"], "give --robot"),
        (["learn", "far.mcap", "--robot", "turtlebot3"], "nothing to learn"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_folder(cbrl, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    write_mcap(tmp_path / "a.mcap", straight_drive())
    write_mcap(tmp_path / "far.mcap", straight_drive()[:60])
    write_mcap(tmp_path / "chat.mcap", [Sample("/chat", "acme/msg/Chat", EPOCH, b"")])
    status, printed = cbrl(*arguments, "--out", "out")
    assert (status, printed.count("\n"), cause in printed) == (2, 1, True), printed
    assert not (tmp_path / "out").exists()


def with_posts(beams):
    beams[[18, 54]] = 0.18
    return beams


@pytest.mark.parametrize(
    ("robot", "flaws", "cause"),
    [
        ("turtlebot3", {"scanner": with_posts}, "scan_ignore_within: 0.2"),
        ("ros2_control", {"scanner": lambda beams: beams * (beams < 1.1)}, "0 to nothing_seen"),
        ("ros2_control", {"scanner": lambda b: np.where(b < 1.1, b, np.nan)}, "nothing_seen"),
        ("turtlebot3", {"scanner": lambda beams: 0.15 + beams / 8}, "or lower the profile's"),
        ("turtlebot3", {"seconds": 8}, "too short"),
        ("turtlebot3", {"turn_at": 0, "seconds": 5.5}, "never changed its steering"),
    ],
)
def test_a_bag_that_cannot_teach_is_refused_with_its_cause(cbrl, tmp_path, robot, flaws, cause):
    bag = write_mcap(tmp_path / "a.mcap", room_drive(**flaws))
    status, printed = cbrl("learn", bag, "--robot", robot, "--out", tmp_path / "out")
    assert (status, cause in printed) == (2, True), printed
    assert not (tmp_path / "out").exists()


def test_zeros_for_no_echo_are_no_near_miss_but_a_wall_among_them_is(cbrl, tmp_path):
    for turn_at, missed in ((0.7, False), (0.3, True)):
        drive = room_drive(lambda beams: beams * (beams < 1.1), turn_at=turn_at)
        bag, out = write_mcap(tmp_path / "a.mcap", drive), tmp_path / str(turn_at)
        assert "nothing_seen" in cbrl("analyze", bag, "--robot", "ros2_control", "--out", out)[1]
        assert bool(summary(out)["near_misses"]) == missed


@pytest.mark.parametrize("commands", ["absent", "zero"])
def test_poses_alone_teach_the_actions_that_the_commands_would(cbrl, tmp_path, commands):
    whole = write_mcap(tmp_path / "whole.mcap", room_drive())
    bare = room_drive(reported=0.0)
    bare = [sample for sample in bare if commands == "zero" or sample.topic != "/cmd_vel"]
    bare = write_mcap(tmp_path / "bare.mcap", bare)
    first, second = (read_drive(bag, BagChoice(robot="turtlebot3")).steps for bag in (whole, bare))
    np.testing.assert_allclose(first.given.values, second.given.values, atol=1e-3)
    assert cbrl("learn", bare, "--robot", "turtlebot3", "--out", tmp_path / "out")[0] == 0


def test_a_policy_learned_from_a_bag_predicts_penalties_and_drives(cbrl, explored, tmp_path):
    assert cbrl("learn", explored, "--out", tmp_path / "learned")[0] == 0
    learned, policy = summary(tmp_path / "learned"), tmp_path / "learned" / "policy.npz"
    assert learned["learning"]["minutes"] == pytest.approx(3, abs=0.3)
    assert learned["policy"]["correlation"] > 0.5 and learned["policy"]["warned_fraction"] > 0.3
    assert {"value", "followed", "left"} <= table(tmp_path / "learned" / "policy.csv")[0].keys()
    assert load_policy(policy).robot["name"] == "khepera"
    stops = []
    for name, driver in (("ours", policy), ("untrained", "untrained")):
        cbrl(
            "evaluate",
            driver,
            "corridor",
            "--seeds",
            "1000-1002",
            "--drive-minutes",
            1,
            "--out",
            tmp_path / name,
        )
        stops.append(sum(run["driving"]["guard_stops"] for run in summary(tmp_path / name)["runs"]))
    assert stops[0] < stops[1] / 5


@pytest.mark.parametrize("explored", [explorer], indirect=True)
def test_learning_that_was_stopped_keeps_its_policy_and_carries_on(
    cbrl, explored, tmp_path, monkeypatch
):
    observe, learned = Critic.observe, []

    def stopping(critic, *step):
        learned.extend([None] * critic.learning)
        if len(learned) == 500 and critic.learning:
            signal.raise_signal(signal.SIGTERM)
        return observe(critic, *step)

    monkeypatch.setattr(Critic, "observe", stopping)
    assert cbrl("learn", explored, "--out", tmp_path / "out")[0] == 128 + signal.SIGTERM
    assert load_policy(tmp_path / "out/policy.npz").arrays["readout"].any()
    assert cbrl("learn", explored, "--out", tmp_path / "out")[0] == 0
    assert len(learned) == pytest.approx(
        600 * summary(tmp_path / "out")["learning"]["minutes"], abs=50
    )


@pytest.mark.td3
@pytest.mark.parametrize("explored", [explorer], indirect=True)
def test_td3_learns_from_the_actions_in_a_bag(cbrl, explored, tmp_path):
    status, printed = cbrl("learn", explored, "--agent", "td3", "--out", tmp_path / "out")
    assert status == 0, printed
    policy = load_policy(tmp_path / "out/policy.npz")
    records = policy.arrays["training.records"][0]
    assert policy.kind == "td3" and len(records) > 1500
    # A record opens with the action, which the next observation then shows as carried out.
    carried_out = records[:, -5:-3] / policy.settings["bypass_gain"]
    assert carried_out == pytest.approx(records[:, :2], abs=1e-5)
