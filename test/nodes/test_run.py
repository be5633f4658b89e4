import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from cbrl_ros.control.policy import load_policy
from cbrl_ros.files import share_folder
from cbrl_ros.nodes.reference import reference
from cbrl_ros.nodes.table import HOST, NODES
from cbrl_ros.settings import read_settings_file, split_settings
from cbrl_ros.systems.driving import DEPLOY_GROUPS, RUN_GROUPS, driving_system

SHORT = ("--seed", "3", "--learn-minutes", "0.3", "--drive-minutes", "0.1", "--dropout", "0.05")


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "cbrl_ros", "run", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def runs_in(folder):
    return json.loads((folder / "summary.json").read_text())["runs"]


@pytest.mark.ros
def test_two_runs_at_once_each_give_the_run_that_train_gives(cbrl, tmp_path):
    outs = {"together": [], "apart é 1": ["--separate-processes"]}
    commands = [start("arena", *SHORT, "--out", tmp_path / out, *how) for out, how in outs.items()]
    cbrl("train", "arena", *SHORT, "--out", tmp_path / "train")
    [trained] = (tmp_path / "train").glob("policy*.npz")
    for out, command in zip(outs, commands, strict=True):
        output, _ = command.communicate()
        assert command.returncode == 0, output
        assert runs_in(tmp_path / out) == runs_in(tmp_path / "train")
        arrays = load_policy(tmp_path / out / "policy.npz").arrays
        for name, array in load_policy(trained).arrays.items():
            np.testing.assert_array_equal(arrays[name], array)


@pytest.mark.ros
def test_an_imperfect_robot_runs_the_same_through_the_nodes_and_reports_its_motion(cbrl, tmp_path):
    options = ("--seed", 1, "--imperfect", "--fault", "weak_wheel")
    options += ("--learn-minutes", 0.5, "--drive-minutes", 0.1)
    command = start("corridor", *options, "--out", tmp_path / "nodes")
    cbrl("train", "corridor", *options, "--out", tmp_path / "direct")
    output, _ = command.communicate()
    assert "Making up for a left wheel" in output
    for name in ("nodes", "direct"):
        assert "left gain" in (tmp_path / name / "report.html").read_text()
    assert runs_in(tmp_path / "nodes") == runs_in(tmp_path / "direct")


@pytest.mark.ros
def test_a_runs_settings_repeat_it_with_its_robot_seed_and_policy(tmp_path):
    first, again = tmp_path / "first", tmp_path / "again"
    chosen = ("--robot", "epuck2", "--seed", 3, "--policy", "braitenberg", "--drive-minutes", 0.1)
    start("corridor", *chosen, "--out", first).communicate()
    start("corridor", "--settings", first / "settings.yaml", "--out", again).communicate()
    assert runs_in(again) == runs_in(first)


@pytest.mark.ros
def test_a_simulated_run_stays_off_a_robots_topics_and_keeps_its_policy_on_ctrl_c(graph, tmp_path):
    from geometry_msgs.msg import Twist

    robot_topic = f"/{graph.namespace}/cmd_vel"
    profile = tmp_path / "absolute.yaml"
    profile.write_text(f"based_on: khepera\ncommand_topic: {robot_topic}\n")
    out = tmp_path / "out"
    command = start("corridor", "--robot", profile, "--learn-minutes", 600, "--out", out)
    try:
        namespace = command.stdout.readline().split()[-1]
        real = graph.collect(Twist, robot_topic)
        simulated = graph.collect(Twist, namespace + robot_topic)
        graph.until(lambda: len(simulated) > 30)
        names = [
            name for name, _ in graph.node.get_publisher_names_and_types_by_node("sim", namespace)
        ]
    finally:
        command.send_signal(signal.SIGINT)
    output, _ = command.communicate()
    assert not real
    assert "/clock" not in names and f"{namespace}/clock" in names
    assert command.returncode == 130, output
    assert load_policy(out / "policy.npz").robot["name"] == "absolute"
    assert runs_in(out)[0]["learning"]["minutes"] > 0


@pytest.mark.ros
def test_a_simulated_system_keeps_to_localhost_and_a_deployed_one_does_not(tmp_path):
    from cbrl_ros.nodes.settings import RobotChoice

    simulated = driving_system(tmp_path / "a", [], "corridor")
    assert simulated.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert simulated.environment["ROS_STATIC_PEERS"] is None
    assert not driving_system(tmp_path / "b", [RobotChoice(robot="khepera")]).environment


@pytest.mark.ros
def test_a_given_policy_only_drives_unless_a_learning_time_is_given(tmp_path):
    from cbrl_ros.control.schedule import Schedule
    from cbrl_ros.nodes.settings import RobotChoice

    def minutes(out, schedule):
        system = driving_system(
            tmp_path / out, [RobotChoice(policy="untrained"), schedule], "arena"
        )
        return system.parameters["**"]["learn_minutes"]

    assert minutes("a", Schedule()) == 0
    assert minutes("b", Schedule(learn_minutes=3)) == 3


@pytest.mark.ros
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "coridor"], "No world 'coridor'"),
        (["run", "corridor", "--neurons", "1"], "neurons is '1'"),
        (["run", "corridor", "--policy", "absent.npz"], "Cannot read absent.npz"),
        (["run", "corridor", "--namespace", "my robot"], "namespace is 'my robot'"),
        (["run", "corridor", "--learn-minutes", 0, "--drive-minutes", 0], "nothing to do"),
        (["deploy"], "Say which robot"),
        (["deploy", "--robot", "kepera"], "No robot 'kepera'"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_folder(cbrl, tmp_path, arguments, cause):
    status, output = cbrl(*arguments, "--out", tmp_path / "out")
    assert status == 2
    assert cause in output and output.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_without_rclpy_one_line_says_how_to_get_it(tmp_path):
    script = (
        "import sys; sys.modules['rclpy'] = None; import cbrl_ros.cli.main as m; exit(m.main())"
    )
    command = [sys.executable, "-c", script, "run", "corridor", "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "needs rclpy" in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("file", "groups"), [("corridor", RUN_GROUPS), ("robot", DEPLOY_GROUPS)])
def test_the_shipped_parameter_files_hold_valid_settings(file, groups):
    values = read_settings_file(share_folder() / "config" / f"{file}.yaml")
    given = {name for group in split_settings(values, groups) for name in group.model_fields_set}
    assert given == set(values)


def test_the_page_of_parameters_is_current(request):
    page = (request.config.rootpath / "docs" / "parameters.md").read_text(encoding="utf-8")
    assert page == reference(), "run python -m cbrl_ros.nodes.reference > docs/parameters.md"


def test_each_node_has_its_wrapper_for_ros2_run(request):
    for name in NODES:
        wrapper = request.config.rootpath / "scripts" / name
        assert f'python {" ".join(HOST[1:])} {name} "$@"' in wrapper.read_text()
        assert wrapper.stat().st_mode & 0o111


@pytest.mark.ros
def test_an_agent_and_a_task_of_your_own_run_through_the_nodes_as_in_the_trainer(
    cbrl, request, tmp_path
):
    examples = request.config.rootpath / "examples"
    own = ["corridor", "--seed", 1, "--learn-minutes", 0.4, "--drive-minutes", 0.1]
    own += ["--task", f"{examples}/follow_wall.py:FollowWall"]
    own += ["--agent", f"{examples}/hill_climber.py:HillClimber"]
    command = start(*own, "--out", tmp_path / "nodes")
    cbrl("train", *own, "--out", tmp_path / "direct")
    output, _ = command.communicate()
    assert command.returncode == 0, output
    nodes, direct = (load_policy(tmp_path / out / "policy.npz") for out in ("nodes", "direct"))
    assert nodes.arrays["weights"].any()
    np.testing.assert_allclose(nodes.arrays["weights"], direct.arrays["weights"])
    [nodes], [direct] = runs_in(tmp_path / "nodes"), runs_in(tmp_path / "direct")
    assert nodes["driving"] == pytest.approx(direct["driving"], abs=1e-4)
    assert nodes["learning"] == pytest.approx(direct["learning"], abs=1e-4)
    assert (tmp_path / "nodes/report.html").exists() and any((tmp_path / "nodes/bag").iterdir())


@pytest.mark.ros
def test_a_start_and_a_generated_world_reach_the_nodes(cbrl, tmp_path):
    own = [
        "generated",
        "--seed",
        2,
        "--learn-minutes",
        0.1,
        "--drive-minutes",
        0,
        "--moving-obstacles",
        1,
    ]
    for name, world in (("a", own), ("b", ["corridor", "--start", "0.75,0,90", *own[1:]])):
        command = start(*world, "--out", tmp_path / name / "nodes")
        cbrl("train", *world, "--out", tmp_path / name / "direct")
        output, _ = command.communicate()
        assert command.returncode == 0, output
        assert runs_in(tmp_path / name / "nodes") == runs_in(tmp_path / name / "direct")
