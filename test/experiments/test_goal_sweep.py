import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from cbrl_ros.errors import UserError
from cbrl_ros.experiments.resuming import resumable_folder
from cbrl_ros.experiments.workers import on_cluster, on_this_machine

SMALL = {"actor_units": 24, "steps": 150, "g": [1, 3]}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def work_that_dies_once(folder):
    def work(block, stopping):
        with (folder / str(block)).open("a") as attempts:
            attempts.write("x")
        if block == 1 and (folder / "1").read_text() == "x":
            os.kill(os.getpid(), signal.SIGKILL)
        yield 10 * block

    return work


def attempts(folder):
    return [len((folder / str(block)).read_text()) for block in range(4)]


def assert_same(runs, others):
    np.testing.assert_equal([vars(run) for run in runs], [vars(run) for run in others])


@pytest.fixture(scope="module")
def scheduler():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        yield cluster.scheduler_address


def test_a_lost_process_costs_only_its_block(tmp_path):
    results = on_this_machine(work_that_dies_once(tmp_path), range(4), 2, bool)
    assert dict(results) == {0: 0, 1: 10, 2: 20, 3: 30}
    assert attempts(tmp_path) == [1, 2, 1, 1]


def test_a_block_that_always_kills_its_process_ends_the_sweep():
    with pytest.raises(UserError, match="died 3 times"):
        list(on_this_machine(lambda *_: map(os._exit, [1]), range(2), 2, bool))


def test_an_error_in_a_process_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(on_this_machine(lambda block, _: (1 / block for _ in "a"), range(2), 2, bool))


@pytest.mark.td3
def test_a_lost_cluster_worker_loses_no_result(scheduler, tmp_path):
    results = on_cluster(work_that_dies_once(tmp_path), range(4), scheduler, bool)
    assert dict(results) == {0: 0, 1: 10, 2: 20, 3: 30}
    assert attempts(tmp_path)[1] == 2


@pytest.mark.td3
def test_one_core_two_cores_and_a_cluster_give_the_same_results(scheduler):
    from cbrl_ros.experiments.goal.api import train_goal

    train = partial(train_goal, range(3), **SMALL)
    alone = train(workers=1)
    assert_same(alone, train(workers=2))
    assert_same(alone, train(scheduler=scheduler))


@pytest.mark.td3
def test_a_scheduler_that_does_not_answer_gets_one_line(cbrl, tmp_path, monkeypatch):
    monkeypatch.setattr("cbrl_ros.experiments.workers.CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        status, printed = cbrl("goal", "--scheduler", address, "--out", tmp_path / "out")
    assert (status, len(printed.splitlines())) == (2, 1)
    assert "No dask scheduler" in printed
    assert not (tmp_path / "out").exists()


@pytest.mark.td3
def test_after_a_kill_the_same_command_does_only_what_is_left(cbrl, tmp_path, monkeypatch):
    from cbrl_ros.experiments import running

    monkeypatch.chdir(tmp_path)
    command = ["goal", "--seeds=0-11", "--steps=100", "--actor-units=8"]
    # One agent a block, and the last few never finish.
    stalling = """if True:
        import os, sys, time
        from cbrl_ros.cli.main import main
        from cbrl_ros.learning.td3 import size
        from cbrl_ros.experiments import running
        work, size.MAX_BLOCK = running.work_on, 1
        def stall(block, stopping):
            while block.rows[0] >= 5:
                open(f'{os.getpid()}.pid', 'a').close()
                yield time.sleep(0.02) or 0, None
            yield from work(block, stopping)
        running.work_on = stall
        main(sys.argv[1:])"""
    with subprocess.Popen([sys.executable, "-c", stalling, *command, "--workers=2"]) as process:
        try:
            wait_until(lambda: len(list(tmp_path.glob("results/*/*/*.npz"))) == 5)
            parent = psutil.Process(process.pid)
            stalled = wait_until(lambda: len(found := [*tmp_path.glob("*.pid")]) == 2 and found)
            workers = [psutil.Process(int(file.stem)) for file in stalled]
            assert not [link for each in (parent, *workers) for link in each.net_connections()]
        finally:
            process.kill()
    wait_until(lambda: not any(map(is_working, workers)))

    trained, work = [], running.work_on

    def counted(block, stopping):
        trained.extend(block.rows)
        return work(block, stopping)

    monkeypatch.setattr(running, "work_on", counted)
    assert cbrl(*command, "--workers=1")[0] == 0
    assert sorted(trained) == list(range(5, 12))
    [folder] = tmp_path.glob("results/*")
    cbrl(*command, "--workers=1", "--out=whole")
    assert (folder / "tests.csv").read_text() == (tmp_path / "whole/tests.csv").read_text()
    assert not any(path.is_dir() for path in folder.iterdir())


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("second_command", ["same", "other"])
def test_unfinished_work_is_not_shared_with_a_running_or_another_command(tmp_path, second_command):
    with (
        resumable_folder(tmp_path, "goal", "same"),
        pytest.raises(UserError, match="still running"),
    ):
        resumable_folder(tmp_path, "goal", second_command).__enter__()


SHORT = "--steps 300 --tests 3 --actor-units 12 --critic-units 8 --workers 1 --seeds 3-4"


@pytest.mark.td3
@pytest.mark.parametrize(
    ("name", "command", "steps_left"),
    [
        ("gym", f"gym Pendulum-v1 --episodes 1 {SHORT}", 2 * 100),
        ("reach", f"reach train arena --goals 2 {SHORT}", 2 * 100),
        ("goal", "goal --steps 100 --actor-units 8 --workers 1 --seeds 0-1 --g 1 3", 2 * 100),
    ],
)
def test_unfinished_work_of_format_1_carries_on(
    name, command, steps_left, cbrl, tmp_path, monkeypatch
):
    from cbrl_ros.control.td3 import Td3Cbrl

    out = shutil.copytree(Path(__file__).with_name("unfinished_v1") / name, tmp_path / name)
    update, learned = Td3Cbrl.update, []
    monkeypatch.setattr(
        Td3Cbrl, "update", lambda a, *step: (learned.extend(a.seeds), update(a, *step))
    )
    status, printed = cbrl(*command.split(), "--out", out)
    assert (status, len(learned)) == (0, steps_left), printed
    assert len((out / "tests.csv").read_text().splitlines()) == (9 if name == "goal" else 7)
    assert not any(path.is_dir() for path in out.iterdir())


@pytest.mark.td3
def test_the_robot_learns_on_a_cluster_as_on_this_machine(scheduler, cbrl, tmp_path):
    command = ["train", "arena", "--seeds", "0-2", "--learn-minutes", 0.2, "--drive-minutes", 0.1]
    cbrl(*command, "--out", tmp_path / "here")
    assert (
        cbrl(*command, "--scheduler", scheduler, "--workers", 2, "--out", tmp_path / "there")[0]
        == 0
    )
    here, there = (
        json.loads((tmp_path / f"{n}/summary.json").read_text()) for n in ("here", "there")
    )
    assert here["runs"] == there["runs"]
    assert (tmp_path / "there/policy_2.npz").exists()
