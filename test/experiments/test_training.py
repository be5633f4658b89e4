import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from cbrl_ros.control.agent import Rollout
from cbrl_ros.control.policy import load_policy
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.training import Job, simulate, train
from cbrl_ros.files import share_folder
from cbrl_ros.report.animation import animate
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.faults import Faults
from cbrl_ros.sim.scoring import drives_well, net_speeds
from cbrl_ros.sim.sdf import load_world

KHEPERA = load_profile("khepera")
CORRIDOR = load_world("corridor")
BRIEF = Schedule(learn_minutes=0.3, drive_minutes=0.1)


def runs_in(folder):
    return json.loads((folder / "summary.json").read_text())["runs"]


def good(runs):
    return sum(drives_well(run["driving"], KHEPERA.max_wheel_speed) for run in runs)


def test_a_minute_of_learning_drives_the_corridor_and_no_learning_does_not(cbrl, tmp_path):
    learned, again, untrained = tmp_path / "learned", tmp_path / "again", tmp_path / "untrained"
    status, printed = cbrl("train", "corridor", "--learn-minutes", 1, "--out", learned)
    assert status == 0
    assert str(learned / "report.html") in printed
    assert good(runs_in(learned)) >= 8
    assert not any(run["learning"]["contacts"] for run in runs_in(learned))
    cbrl("evaluate", learned / "policy.npz", "corridor", "--seeds", "20-23", "--out", again)
    assert np.mean([run["driving"]["net_speed_mps"] for run in runs_in(again)]) > 0.2
    cbrl("evaluate", "untrained", "corridor", "--out", untrained)
    assert good(runs_in(untrained)) == 0


def test_the_baseline_is_not_undertuned(cbrl, tmp_path):
    cbrl("evaluate", "braitenberg", "corridor", "--drive-minutes", 1, "--out", tmp_path)
    assert np.mean([run["driving"]["net_speed_mps"] for run in runs_in(tmp_path)]) > 0.245


def test_exploration_dies_down_and_returns_to_make_up_for_swapped_sensors():
    faults = Faults(fault="swapped_sensors", fault_minute=5)
    job = Job(CORRIDOR, KHEPERA, Schedule(learn_minutes=8, drive_minutes=1), faults=faults)
    traces = simulate(job, range(6)).values()
    exploration = np.median([trace.exploration for trace in traces], axis=0)
    assert exploration[2999] < 0.3
    assert exploration[3000:3600].max() > 0.7
    assert np.median([net_speeds(trace.pose[4800:, :2], 0.1).mean() for trace in traces]) > 0.2


@pytest.mark.parametrize("minute", [0, 1])
def test_a_weak_wheel_is_made_up_for_from_the_start_or_later(minute):
    faults = Faults(fault="weak_wheel", fault_minute=minute)
    fleet = Job(load_world("arena"), KHEPERA, faults=faults).fleet(range(4))
    traces = fleet.run(1200, 900)
    assert fleet.environment.guard.motion.gains == pytest.approx(
        np.tile([0.7, 1], (4, 1)), abs=0.01
    )
    assert not any(trace.touching.any() for trace in traces)
    assert sum(trace.stopped[900:].sum() for trace in traces) <= 1


def test_imperfect_robots_learn_to_drive():
    traces = Job(CORRIDOR, KHEPERA, faults=Faults(imperfect=True)).fleet(range(6)).run(1100, 700)
    assert not any(trace.touching.any() for trace in traces)
    assert sum(trace.stopped[700:].sum() for trace in traces) <= 2
    assert np.mean([net_speeds(trace.pose[700:, :2], 0.1).mean() for trace in traces]) > 0.19


@pytest.mark.parametrize("settings", [{}, {"rule": "rls", "neurons": 20}, {"use_pose": True}])
def test_a_seed_gives_the_same_run_alone_and_among_others(settings):
    job = Job(CORRIDOR, KHEPERA, BRIEF, LearnerSettings(**settings))
    alone, among = simulate(job, [3]), simulate(job, range(6))
    assert np.array_equal(alone[3].pose, among[3].pose)
    assert not np.array_equal(among[2].pose, among[3].pose)


def test_saved_settings_repeat_the_run(cbrl, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    train(Job(CORRIDOR, KHEPERA, BRIEF, LearnerSettings(neurons=20)), [1, 2], first)
    cbrl(
        "train",
        "corridor",
        "--seeds",
        "1,2",
        "--settings",
        first / "settings.yaml",
        "--out",
        second,
    )
    assert runs_in(first) == runs_in(second)
    assert {p.name for p in first.glob("*.npz")} == {"policy.npz", "policy_1.npz", "policy_2.npz"}


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_saved_settings_keep_the_policy_and_a_profile_that_is_then_edited(
    command, cbrl, request, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(request.config.rootpath / "test" / "control" / "policy_v2.npz", "mine.npz")
    Path("khepera.yaml").write_text("based_on: khepera\nmax_wheel_speed: 0.2\n")
    own = ["--robot", "khepera.yaml", "--drive-minutes", 0.1, "--wander", 0]
    start = {"train": ["--policy", "mine.npz", "--learn-minutes", 0.05], "evaluate": ["mine.npz"]}
    assert cbrl(command, *start[command], "arena", *own, "--seeds", 1, "--out", "first")[0] == 0
    Path("khepera.yaml").write_text("based_on: khepera\n")
    monkeypatch.chdir("first")
    again = ["../mine.npz"] if command == "evaluate" else []
    cbrl(command, *again, "arena", "--settings", "settings.yaml", "--seeds", 1, "--out", "again")
    assert runs_in(Path("again")) == runs_in(Path())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evaluate", "untrained", "corridor", "--learn-minutes", 1], "learn_minutes"),
        (["evaluate", ".", "corridor"], "such as policy.npz"),
    ],
)
def test_a_run_that_cannot_be_made_is_refused(arguments, cause, cbrl, tmp_path):
    status, printed = cbrl(*arguments, "--out", tmp_path / "out")
    assert (status, cause in printed, (tmp_path / "out").exists()) == (2, True, False)


def test_a_settings_file_may_name_the_robot_and_the_seed_and_options_win(cbrl, tmp_path):
    file = tmp_path / "settings.yaml"
    file.write_text("robot: thymio\nseed: 4\nlearn_minutes: 0\ndrive_minutes: 0.002\n")
    for seed, options in ((4, []), (7, ["--seeds", 7])):
        out = tmp_path / str(seed)
        assert cbrl("train", "corridor", "--settings", file, *options, "--out", out)[0] == 0
        assert json.loads((out / "summary.json").read_text())["robot"] == "thymio"
        assert [run["seed"] for run in runs_in(out)] == [seed]


def test_the_page_is_whole_offline_and_keeps_a_name_as_text(tmp_path):
    profile = KHEPERA.changed(name="<script>$x$")
    train(Job(CORRIDOR, profile, BRIEF), [0], tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;$x$" in page
    assert "<script" not in page
    assert page.count("<img") == page.count('src="data:image/') == 4


def test_the_animation_follows_the_path():
    (trace,) = Job(CORRIDOR, KHEPERA).fleet([0]).run(50, 50)
    image = ElementTree.fromstring(animate({"a < b": trace}, CORRIDOR, KHEPERA))
    places = image.find(".//*[@type='translate']").get("values").split(";")
    path = np.array([place.split(",") for place in places], dtype=float)
    assert path == pytest.approx(trace.pose[:, :2], abs=1e-3)


@pytest.mark.parametrize("minutes", [0, 0.002, 0.02])
def test_the_shortest_runs_still_give_a_result(cbrl, tmp_path, minutes):
    times = ["--learn-minutes", minutes, "--drive-minutes", minutes]
    assert cbrl("train", "corridor", "--seeds", 0, *times, "--out", tmp_path)[0] == 0
    driving = runs_in(tmp_path)[0]["driving"]
    assert (driving["net_speed_mps"] > 0) == (driving["distance_m"] > 0) == (minutes > 0.002)


@pytest.mark.parametrize(
    ("number", "workers"),
    [(signal.SIGINT, 2), (signal.SIGTERM, 1), (signal.SIGHUP, 2), (signal.SIGKILL, 2)],
)
def test_a_signal_keeps_what_was_learned_and_the_same_command_carries_on(number, workers, tmp_path):
    quick = "from cbrl_ros.experiments import block; block.CHECKPOINT_S = 0.2"
    script = f"import sys; {quick}; from cbrl_ros.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "train", "corridor", "--seeds", "0-1"]
    command += ["--learn-minutes", "3000", "--workers", str(workers), "--out", tmp_path]

    def steps_saved():
        return [int(np.load(path)["step"]) for path in sorted(tmp_path.glob("*/run0-*.npz"))]

    def run_until(progress, number):
        with subprocess.Popen(command, start_new_session=True) as process:
            while not progress() and process.poll() is None:
                time.sleep(0.02)
            os.killpg(process.pid, number)
        return process.returncode

    status = run_until(lambda: len(steps_saved()) == workers, number)
    assert status == (-number if number == signal.SIGKILL else 128 + number)
    assert load_policy(tmp_path / "policy.npz").arrays["readout"].any()
    assert (tmp_path / "summary.json").exists() == (number != signal.SIGKILL)
    first = steps_saved()
    earlier = np.load(min(tmp_path.glob("*/run0-*.npz")))["history.pose"]
    assert run_until(lambda: steps_saved()[0] != first[0], signal.SIGINT) == 130
    later = np.load(min(tmp_path.glob("*/run0-*.npz")))["history.pose"]
    assert len(later) > len(earlier) and np.array_equal(later[: len(earlier)], earlier)
    assert np.abs(later[len(earlier)] - earlier[-1]).max() < 1e-6
    assert runs_in(tmp_path)[0]["learning"]["minutes"] == pytest.approx(len(later) / 600)


def test_work_is_not_resumed_after_a_file_that_the_world_includes_has_changed(
    cbrl, tmp_path, monkeypatch
):
    shutil.copytree(Path(__file__).parents[1] / "worlds" / "office", tmp_path / "office")
    command = ["train", tmp_path / "office/office.sdf", "--seeds", 0, "--out", tmp_path / "out"]
    advance = Rollout.advance
    monkeypatch.setattr(
        Rollout, "advance", lambda *a: (advance(*a), signal.raise_signal(signal.SIGINT))
    )
    assert [cbrl(*command)[0] for _ in range(2)] == [130, 130]
    desk = tmp_path / "office/models/desk/model.sdf"
    desk.write_text(desk.read_text().replace("<size>", "<size>0", 1))
    status, printed = cbrl(*command)
    assert (status, "other options or input files" in printed) == (2, True)


def test_a_full_disk_names_the_file(cbrl, tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    status, printed = cbrl("train", "corridor", "--out", tmp_path)
    assert (status, printed) == (2, f"cbrl: {tmp_path}/settings.yaml: No space left on device.\n")


@pytest.mark.parametrize("seeds", ["10", b"10", 10, [1.5], [True], ["1"], [], [-1], None])
def test_what_is_no_list_of_seeds_is_refused(seeds, tmp_path):
    with pytest.raises(UserError, match=r"[Ss]eed"):
        train(Job(CORRIDOR, KHEPERA, BRIEF), seeds, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "coridor"], "give one of arena, corridor"),
        (["train", "corridor", "--neurons", "1"], "allowed: 2 to 2048"),
        (["train", "corridor", "--nuerons", "9"], "--neurons"),
        (["train", "corridor", "--seeds", "0-999", "--learn-minutes", "6000"], "the limit is"),
        (["train", "corridor_small", "--robot", "create3"], "no room"),
        (["evaluate", "missing.npz", "corridor"], "Cannot read missing.npz"),
        (["evaluate", share_folder() / "package.xml", "corridor"], "not a policy file"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_folder(cbrl, tmp_path, arguments, cause):
    status, printed = cbrl(*arguments, "--out", tmp_path / "out")
    assert status == 2
    assert cause in printed
    assert printed.count("\n") == 1
    assert not (tmp_path / "out").exists()
