import json
import re
import resource
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from bag_samples import Sample, straight_drive, write_mcap
from rosbags.highlevel import AnyReader

from cbrl_ros.bags.bag import open_bag
from cbrl_ros.bags.drive import read_drive
from cbrl_ros.control.policy import load_policy
from cbrl_ros.errors import UserError

pytestmark = pytest.mark.ros
SHORT = ("--learn-minutes", 0.4, "--drive-minutes", 0.1)
SAME = pytest.approx({"value": 0, "td_error": 0, "wheel_speed_mps": 0}, abs=1e-9)


def start(*arguments):
    command = [sys.executable, "-m", "cbrl_ros", *map(str, arguments)]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def results(out, *arguments):
    command = start(*arguments, "--out", out)
    printed, _ = command.communicate()
    assert command.returncode == 0, printed
    return json.loads((out / "summary.json").read_text())


def driven_steps(folder):
    """Not those in which the guard held the robot, as it does at the start."""
    with suppress(UserError):
        drive = read_drive(folder)
        return drive.steps.given["follows"].sum() if drive.signals else 0
    return 0


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return out, results(out, "run", "corridor", "--seed", 1003, "--neurons", 40, *SHORT)


def test_a_run_leaves_a_standard_bag_with_every_step(run):
    counts = {}
    with AnyReader([run[0] / "bag"]) as reader:
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)
            counts[connection.topic.split("/", 2)[2]] = connection.msgcount
    every_step = (
        "ir0",
        "ir7",
        "odom",
        "actor/wanted",
        "cmd_vel",
        "critic/value",
        "critic/td_error",
    )
    assert min(counts[topic] for topic in every_step) >= 300
    assert counts["recorder/settings"] == 1 and counts["guard/events"] >= 2


def test_analyze_agrees_with_the_runs_own_results(cbrl, run, tmp_path):
    assert cbrl("analyze", run[0], "--out", tmp_path)[0] == 0
    found = json.loads((tmp_path / "summary.json").read_text())
    phases = [run[1]["runs"][0][phase] for phase in ("learning", "driving")]
    assert found["duration_s"] == pytest.approx(30, abs=0.2)
    assert found["guard_stops"] == sum(phase["guard_stops"] for phase in phases) > 0
    assert found["distance_m"] == pytest.approx(sum(p["distance_m"] for p in phases), rel=0.05)
    assert found["recorded_critic"]["penalties"] > 0


def test_a_replay_gives_the_recorded_values_and_actions_again(run, tmp_path):
    replay = results(tmp_path, "replay", run[0] / "bag", "--rate", 0)
    assert replay["replayed"] >= 300
    assert replay["largest_differences"] == SAME


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_bag_gives_the_critics_values_and_nearly_the_actions(version, request, tmp_path):
    bag = request.config.rootpath / "test" / "bags" / f"run_v{version}.mcap"
    replay = results(tmp_path, "replay", bag, "--rate", 0)
    assert replay["replayed"] >= 30
    assert len(read_drive(bag).wanted) >= 30
    # Chaos magnifies the rounding of another processor.
    differences = replay["largest_differences"]
    assert differences["value"] < 1e-3 and differences["td_error"] < 1e-3
    # The actor's wander has changed since.
    assert differences["wheel_speed_mps"] < 0.02


def test_a_run_whose_sensor_stayed_silent_is_still_analysed(cbrl, run, tmp_path):
    with open_bag(run[0]) as bag:
        samples = [Sample(t.name, t.type, ns / 1e9, data) for t, ns, data in bag.messages(())]
    path = write_mcap(tmp_path / "a.mcap", [s for s in samples if not s.topic.endswith("/ir3")])
    status, printed = cbrl("analyze", path, "--out", tmp_path / "out")
    assert status == 0
    assert re.search(r"Skipped, with no messages: /\w+/ir3", printed)


def test_recording_can_be_turned_off(tmp_path):
    minutes = ("--learn-minutes", 0, "--drive-minutes", 0.02)
    assert results(tmp_path, "run", "corridor", "--no-record", *minutes)["runs"]
    assert not (tmp_path / "bag").exists()


def test_a_killed_runs_bag_opens_and_replays_without_the_policy_it_began_from(run, graph, tmp_path):
    policy, out = tmp_path / "start.npz", tmp_path / "killed"
    load_policy(run[0] / "policy.npz").save(policy)
    command = start(
        "run",
        "corridor",
        "--policy",
        policy,
        "--learn-minutes",
        60,
        "--real-time-factor",
        5,
        "--out",
        out,
    )
    try:
        graph.until(lambda: command.poll() is not None or driven_steps(out) >= 30)
    finally:
        processes = [*command.children(), command]
        for process in processes:
            process.kill()
        command.communicate()
    policy.unlink()
    with AnyReader([out / "bag"]) as reader:
        assert sum(c.topic.endswith("/odom") for c, _, _ in reader.messages()) >= 30
    assert results(tmp_path / "replay", "replay", out, "--rate", 0)["largest_differences"] == SAME


def test_a_replay_in_a_robots_namespace_publishes_nothing_that_the_robot_hears(graph, tmp_path):
    from std_msgs.msg import Float64MultiArray

    bag = write_mcap(tmp_path / "a.mcap", straight_drive(f"/{graph.namespace}"))
    wanted = graph.collect(Float64MultiArray, "replay/actor/wanted")
    options = ("--robot", "turtlebot3", "--namespace", graph.namespace, "--rate", 0.1)
    command = start("replay", bag, *options, "--out", tmp_path / "out")
    own, published = f"/{graph.namespace}/replay", {}

    def all_known():
        for node in graph.node.get_node_names_and_namespaces():
            if node[1] == own:
                published.update(graph.node.get_publisher_names_and_types_by_node(*node))
        return len(wanted) >= 2 and {f"{own}/scan", f"{own}/critic/value"} <= published.keys()

    try:
        graph.until(lambda: command.poll() is not None or all_known())
    finally:
        command.terminate()
        printed, _ = command.communicate()
    assert wanted, printed
    assert {t for t in published if not t.startswith(own)} <= {"/rosout", "/parameter_events"}
    assert not any("Twist" in kind for kinds in published.values() for kind in kinds)


def test_on_a_robot_a_full_disk_stops_only_the_recording_and_the_bag_replays(deploy, tmp_path):
    out = tmp_path / "out"
    patient = ("--timeout", 10, "--max-delay", 10, "--no-disarm-on-clock-jump")
    with deploy("--arm", *patient, robot="turtlebot3", world="corridor_large") as run:
        run.until_moving()
        run.graph.until(lambda: driven_steps(out) >= 10 and read_drive(out).commands)
        recorder, file = run.process("recorder"), out / "bag" / "bag_0.mcap"
        recorder.rlimit(resource.RLIMIT_FSIZE, (file.stat().st_size + 100,) * 2)
        next(line for line in run.command.stdout if "has stopped" in line)
        run.until_moving()
        run.graph.call("guard/emergency_stop")
        run.until_still(3)
    assert read_drive(out).choice.commands.name == f"/{run.graph.namespace}/cmd_vel"
    assert results(tmp_path / "replay", "replay", out, "--rate", 0)["largest_differences"] == SAME
