import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from cbrl_ros.errors import UserError
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.worlds.world import World, rectangle

NOTCHED = [[0.2, 0.1], [-0.1, 0.1], [-0.1, -0.1], [0.2, -0.1], [0.1, 0.0]]
BOX = [[0.2, 0.05], [-0.05, 0.05], [-0.05, -0.05], [0.2, -0.05]]
EXACT = load_profile("khepera").changed(range_noise=0, wheel_noise=0)


@given(st.floats(-0.4, 0.4), st.floats(-0.4, 0.4), st.booleans())
def test_the_gap_is_the_signed_distance_to_the_outline(x, y, clockwise):
    body = EXACT.changed(footprint=NOTCHED[:: -1 if clockwise else 1]).outline
    polygon, point = shapely.Polygon(NOTCHED), shapely.Point(x, y)
    expected = polygon.exterior.distance(point) * (-1 if polygon.contains(point) else 1)
    assert body.gap(np.array([complex(x, y)]))[0] == pytest.approx(expected, abs=1e-9)


def test_a_footprint_may_be_written_as_for_nav2_and_gives_the_diameter():
    profile = EXACT.changed(footprint=str(BOX))
    assert profile == EXACT.changed(footprint=BOX)
    assert profile.body_diameter == pytest.approx(2 * np.hypot(0.2, 0.05))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"footprint": BOX[:2]}, "three or more corners"),
        ({"footprint": [[0.1, 0.1]] * 3}, "three or more corners"),
        ({"footprint": "[[0.1, 0.1], [0"}, "footprint is"),
        ({"footprint": [[x + 0.1, y] for x, y in BOX]}, "must enclose"),
        ({"sensor_positions": [[0, 0]]}, "each of the 8 sensors"),
        ({"sensor_positions": [[5, 0]] * 8}, "outside the body"),
    ],
)
def test_a_mistake_is_named(keys, cause):
    with pytest.raises(UserError, match=cause):
        EXACT.changed(**keys)


def beside_a_wall(profile):
    walls = (rectangle(0, 0.2, 5, 0.1), rectangle(0, -2, 5, 0.1))
    simulator = DriveSimulator(World("wall", walls), profile, [0])
    simulator.pose = np.zeros((1, 3))
    return simulator


def test_a_placed_sensor_measures_from_where_its_ray_leaves_the_body():
    sensors = {"sensor_bearings": [90, 30], "range_topics": ["side", "front"]}
    profile = EXACT.changed(footprint=BOX, sensor_positions=[[0.1, 0.03], [0.2, 0.04]], **sensors)
    assert profile.insets == pytest.approx([0.02, 0])
    assert beside_a_wall(profile).sense()[0] == pytest.approx([0.1, 0.22])


def test_a_corner_of_the_body_hits_a_wall_in_a_turn_on_the_spot():
    simulator = beside_a_wall(EXACT.changed(footprint=BOX))
    for _ in range(40):
        simulator.step(np.array([[-0.01, 0.01]]))
    assert simulator.touching[0]
    assert simulator.pose[0, 2] == pytest.approx(np.arcsin(0.15 / 0.2062) - 0.245, abs=0.03)
