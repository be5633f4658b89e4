import pytest
from sdf_text import world

from cbrl_ros.robot.profile import load_profile
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.settings import WorldSettings


@pytest.fixture(scope="session")
def burger():
    return load_profile("turtlebot3")


@pytest.fixture
def build(tmp_path, burger):
    """Writes a world of these parts into tmp_path, and loads it for a TurtleBot3."""

    def build(*parts, **settings):
        (tmp_path / "room.sdf").write_text(world(*parts))
        return load_world(tmp_path / "room.sdf", burger, WorldSettings(**settings))

    return build
