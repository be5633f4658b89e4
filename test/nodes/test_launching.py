"""The two halves of a launch file. .ci/workspace joins them, as ros2 launch does."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from cbrl_ros import launching, workspace
from cbrl_ros.cli import entry
from cbrl_ros.errors import UserError
from cbrl_ros.systems.isolation import isolated, localhost_environment
from cbrl_ros.systems.launch_plan import LAUNCH_FILES
from cbrl_ros.systems.runner import run_system
from cbrl_ros.systems.system import Process, System

ROOT = Path(__file__).parents[2]
FILES = sorted((ROOT / "launch").glob("*.launch.py"))


def test_each_launch_file_has_its_entry():
    assert [file.name for file in FILES] == sorted(f"{name}.launch.py" for name in LAUNCH_FILES)


def test_launch_files_load_in_a_python_that_has_none_of_our_libraries():
    script = "import runpy, sys; [runpy.run_path(file) for file in sys.argv[1:]]"
    subprocess.run([sys.executable, "-S", "-E", "-c", script, *FILES], cwd=ROOT, check=True)
    tree = ast.parse(Path(launching.__file__).read_bytes())
    later = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    others = {name for name in later if name.split(".")[0] not in sys.stdlib_module_names}
    assert {name for name in others if not name.startswith("launch")} == {
        "cbrl_ros.errors",
        "cbrl_ros.workspace",
    }


def ask(**question):
    command = [sys.executable, "-m", launching.PLANNER]
    return subprocess.run(command, input=json.dumps(question), capture_output=True, text=True)


@pytest.mark.ros
def test_the_nodes_start_in_the_planners_python_with_the_given_settings(tmp_path):
    (tmp_path / "mine.yaml").write_text("seed: 4\nlearn_minutes: 9\n")
    values = {"sim": "builtin", "learn_minutes": "1", "seed": "", "out": str(tmp_path / "é 1")}
    values["settings"] = str(tmp_path / "mine.yaml")
    plan = json.loads(ask(name="corridor", values=values, scratch=str(tmp_path)).stdout)
    assert {process["arguments"][0] for process in plan["processes"]} == {sys.executable}
    given = json.loads(Path(plan["parameters"]).read_text("utf-8"))["/**"]["ros__parameters"]
    assert (given["seed"], given["learn_minutes"], given["out"]) == (4, 1, values["out"])


def test_a_mistyped_argument_gets_one_line():
    done = ask(name="corridor", values={"sed": "1"})
    assert done.returncode == 2
    assert done.stderr == "'sed' is not an argument; did you mean 'seed'?\n"


def test_the_namespace_of_an_including_file_comes_before_the_given_one():
    *_, settings = LAUNCH_FILES["robot"].checked({"namespace": "left"}, pushed="/fleet")
    assert [s.namespace for s in settings if hasattr(s, "namespace")] == ["fleet/left"]


def test_a_server_that_ends_by_itself_fails_the_run_with_its_hint(capsys):
    server = Process(command=["true"], label="server", serves=True, failure_hint="Look above.")
    assert run_system(System([server], {})) == 1
    assert "Look above." in capsys.readouterr().err


def test_a_simulated_process_inherits_no_way_to_other_computers(monkeypatch, tmp_path):
    for name in ("CYCLONEDDS_URI", "FASTRTPS_DEFAULT_PROFILES_FILE", "ROS_DISCOVERY_SERVER"):
        monkeypatch.setenv(name, "to-a-robot")
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    command = ["sh", "-c", 'env > "$0"', str(tmp_path / "seen")]
    system = isolated(System([Process(command=command, takes_ros_arguments=False)], {}))
    assert run_system(system) == 0
    seen = (tmp_path / "seen").read_text()
    assert "to-a-robot" not in seen and "RMW_IMPLEMENTATION=rmw_fastrtps_cpp" in seen
    assert "RMW_IMPLEMENTATION=rmw_fastrtps_cpp" in system.announcement


def test_humble_gets_its_own_switch_and_cyclone_stays(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    monkeypatch.setenv("ROS_DISTRO", "jazzy")
    assert not {"RMW_IMPLEMENTATION", "ROS_LOCALHOST_ONLY"} & set(localhost_environment())
    monkeypatch.setenv("ROS_DISTRO", "humble")
    assert localhost_environment()["ROS_LOCALHOST_ONLY"] == "1"


def test_an_unfinished_or_outdated_setup_is_named(monkeypatch, tmp_path, capsys):
    marker = tmp_path / "share/colcon-core/packages/cbrl_ros"
    marker.parent.mkdir(parents=True)
    marker.touch()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["cbrl", "--version"])
    workspace.workspace_environment().mkdir()
    assert entry.main() == 2
    (workspace.workspace_environment() / workspace.RECORD).write_text("numpy")
    assert entry.main() == 2
    assert capsys.readouterr().err.splitlines() == [f"cbrl: {workspace.NEEDS_SETUP}"] * 2


def test_launch_without_a_sourced_workspace_says_so(monkeypatch):
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    with pytest.raises(UserError, match=r"source install/setup\.bash"):
        launching.ask(name="corridor")
