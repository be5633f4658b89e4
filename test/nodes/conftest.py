"""These import rclpy only when a test asks for them, so that tests are collected without it."""

import pytest


@pytest.fixture
def graph(monkeypatch):
    from ros_tools import open_graph

    # Nodes in the test's own process know of each other at once.
    monkeypatch.setattr("cbrl_ros.nodes.namespace_check.DISCOVERY_S", 0.1)
    with open_graph() as opened:
        yield opened


@pytest.fixture
def guard_bench(graph, monkeypatch):
    from guard_bench import GuardBench

    return lambda **parameters: GuardBench(graph, monkeypatch, **parameters)


@pytest.fixture
def deploy(tmp_path):
    from deployed import deployed

    return lambda *arguments, **options: deployed(tmp_path / "out", *arguments, **options)
