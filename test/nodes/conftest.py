"""These import rclpy only when a test asks for them, so that tests are collected without it."""

import pytest


@pytest.fixture
def graph():
    from ros_tools import open_graph

    with open_graph() as opened:
        yield opened


@pytest.fixture
def guard_bench(graph):
    from guard_bench import GuardBench

    return lambda **parameters: GuardBench(graph, **parameters)


@pytest.fixture
def deploy(tmp_path):
    from deployed import deployed

    return lambda *arguments, **options: deployed(tmp_path / "out", *arguments, **options)
