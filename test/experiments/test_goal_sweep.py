import os
import signal
import socket
import subprocess
import sys
import time
from functools import partial

import numpy as np
import psutil
import pytest

from cbrl_ros.errors import UserError
from cbrl_ros.experiments.resuming import fingerprint, resumable_folder
from cbrl_ros.experiments.workers import on_cluster, on_this_machine

SMALL = {"actor_units": 24, "steps": 150, "g": [1, 3]}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def work_that_dies_once(folder):
    def work(block, advance):
        with (folder / str(block)).open("a") as attempts:
            attempts.write("x")
        if block == 1 and (folder / "1").read_text() == "x":
            os.kill(os.getpid(), signal.SIGKILL)
        advance(1)
        return 10 * block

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
    progress = []
    results = on_this_machine(work_that_dies_once(tmp_path), range(4), 2, progress.append)
    assert dict(results) == {0: 0, 1: 10, 2: 20, 3: 30}
    assert (attempts(tmp_path), sum(progress)) == ([1, 2, 1, 1], 4)


def test_a_block_that_always_kills_its_process_ends_the_sweep():
    with pytest.raises(UserError, match="died 3 times"):
        list(on_this_machine(lambda *_: os._exit(1), range(2), 2, print))


def test_an_error_in_a_process_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(on_this_machine(lambda block, _: 1 / block, range(2), 2, print))


@pytest.mark.td3
def test_a_lost_cluster_worker_loses_no_result(scheduler, tmp_path):
    results = on_cluster(work_that_dies_once(tmp_path), range(4), scheduler)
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
    from cbrl_ros.experiments.goal import sweep

    monkeypatch.chdir(tmp_path)
    command = ["goal", "--seeds=0-11", "--steps=100", "--actor-units=8"]
    # One agent a block, and the last few never finish.
    stalling = """if True:
        import sys, time
        from cbrl_ros.cli.main import main
        from cbrl_ros.experiments.goal import sweep
        train, sweep.MAX_BLOCK = sweep.train_block, 1
        def stall(job, advance):
            while job.agents[0][0] >= 5:
                advance(0), time.sleep(0.02)
            return train(job, advance)
        sweep.train_block = stall
        main(sys.argv[1:])"""
    with subprocess.Popen([sys.executable, "-c", stalling, *command, "--workers=2"]) as process:
        try:
            wait_until(lambda: len(list(tmp_path.glob("results/*/*/*.npz"))) == 5)
            parent = psutil.Process(process.pid)
            workers = wait_until(lambda: len(found := parent.children()) == 2 and found)
            assert not [link for each in (parent, *workers) for link in each.net_connections()]
        finally:
            process.kill()
    wait_until(lambda: not any(map(is_working, workers)))

    trained, train = [], sweep.train_block

    def counted(job, advance):
        trained.extend(seed for seed, _ in job.agents)
        return train(job, advance)

    monkeypatch.setattr(sweep, "train_block", counted)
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


def test_work_that_the_first_release_left_unfinished_is_still_found():
    assert fingerprint(["goal", {"steps": 1}]) == "51de8e75fa31f0ee"
