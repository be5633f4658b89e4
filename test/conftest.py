import os
import signal
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["GZ_IP"] = "127.0.0.1"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
if worker := os.getenv("PYTEST_XDIST_WORKER"):  # each has a ROS graph and a Gazebo of its own
    os.environ["ROS_DOMAIN_ID"] = str(40 + int(worker.removeprefix("gw")) % 60)
    os.environ["GZ_PARTITION"] = worker
# Started in a shell's background, pytest ignores Ctrl-C, and so would every command that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

NEEDS = {
    "ros": ("rclpy", "needs rclpy: source ROS 2, or run make setup"),
    "td3": ("torch", "needs the td3 extra: run make setup"),
    "gazebo": ("gz", "needs Gazebo: run make test-gazebo"),
}


def pytest_runtest_setup(item):
    for marker, (module, reason) in NEEDS.items():
        if item.get_closest_marker(marker) and find_spec(module) is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    if item.get_closest_marker("cuda") and not import_module("torch").cuda.is_available():
        pytest.skip("needs a GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    return request.param


@pytest.fixture
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference folder ../shared is absent")
    return folder


@pytest.fixture
def cbrl(capsys):
    """Calls the command in this process, and gives its exit status and all that it printed."""
    from cbrl_ros.cli.main import main

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return call
