import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from world_files import FREE, UNKNOWN, WALL, room_image, write_map

from cbrl_ros.errors import UserError
from cbrl_ros.worlds import maps, occupancy
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.notices import world_notices
from cbrl_ros.worlds.occupancy import read_map
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import placed

AROUND = np.radians([[0, 90, 180, 270]])
PLACE, WALLS_FROM_PLACE = np.array([[3.0, 1.0]]), [0.55, 1.05, 2.45, 0.45]


def test_the_first_row_of_the_image_is_the_top_of_the_map(tmp_path):
    world = load_world(write_map(tmp_path))
    assert world.cast(PLACE, AROUND)[0] == pytest.approx(WALLS_FROM_PLACE)
    assert set(world.files) == set(tmp_path.iterdir())


def test_the_origin_moves_and_turns_the_map(tmp_path):
    world = load_world(write_map(tmp_path, origin=[10, -5, np.pi / 2]))
    place = np.array([[10 - 1.0, -5 + 3.0]])
    assert world.cast(place, AROUND + np.pi / 2)[0] == pytest.approx(WALLS_FROM_PLACE)


@pytest.mark.parametrize(
    ("image", "changes"),
    [
        (room_image(), {"file": "map.png", "mode": "Trinary"}),
        (np.dstack([room_image()] * 3), {"file": "map.png"}),
        (room_image().astype(np.uint16) * 257, {"file": "map.png"}),
        (255 - room_image(), {"negate": "true"}),
        (room_image(), {"origin": "[0, 0, -nan]", "resolution": "5e-2"}),
        (room_image(), {"free_thresh": 0.25}),
    ],
)
def test_a_map_saved_another_way_is_the_same_world(tmp_path, image, changes):
    clean = load_world(write_map(tmp_path))
    assert np.array_equal(load_world(write_map(tmp_path, image, **changes)).edges, clean.edges)


def test_an_image_is_found_beside_a_map_that_was_copied_from_another_computer(tmp_path):
    path = write_map(tmp_path)
    path.write_text(path.read_text().replace("map.pgm", "/home/someone/map.pgm"))
    assert tmp_path / "map.pgm" in load_world(path).files


@pytest.mark.parametrize(
    ("mode", "cells"),
    [
        ("trinary", [100, 100, -1, -1, 0, -1]),
        ("scale", [100, 100, 91, 0, 0, -1]),
        ("raw", [0, 70, 100, -1, -1, -1]),
    ],
)
def test_each_mode_gives_the_cells_that_nav2_gives(tmp_path, mode, cells):
    image = np.array([[[0, 70, 100, 205, 254, 254], [255] * 5 + [0]]], np.uint8).swapaxes(1, 2)
    assert read_map(write_map(tmp_path, image, "map.png", mode=mode)).cells.tolist() == [cells]


def test_unknown_space_is_a_wall_but_a_speck_between_beams_is_not(tmp_path, burger):
    image = room_image()
    image[30:45, 10], image[41, 40] = UNKNOWN, UNKNOWN
    world = load_world(write_map(tmp_path, image))
    assert world.cast(np.add(PLACE, [0, 0.02]), AROUND)[0, 2] == pytest.approx(2.45)
    assert world_notices(world, burger) == []


def test_grey_that_nav2_would_take_for_free_is_pointed_out(tmp_path, burger):
    [notice] = world_notices(load_world(write_map(tmp_path, free_thresh=0.25)), burger)
    assert "free_thresh" in notice


@pytest.mark.parametrize("yaw", [0, 0.7])
def test_a_robot_starts_in_the_room_of_a_map_that_is_white_outside(tmp_path, burger, yaw):
    image = np.pad(np.where(room_image() == WALL, WALL, FREE), 60, constant_values=FREE)
    world = load_world(write_map(tmp_path, image.astype(np.uint8), origin=[0, 0, yaw]))
    floor = Floor(world, burger.radius)
    places = placed(floor.places(np.random.default_rng(0), 500), 0, 0, -yaw) - 3
    assert ((places > 0.55) & (places < [3.55, 2.55])).all()


def test_the_edge_of_an_empty_map_holds_the_robot(tmp_path, burger):
    world = load_world(write_map(tmp_path, np.full((40, 40), FREE, np.uint8)))
    floor = Floor(world, burger.radius)
    assert not floor.is_open
    assert floor.reachable.sum() == 18 * 18


@pytest.mark.parametrize(("start", "cause"), [("3,2.3,0", "inside one"), ("9,9,0", "off the map")])
def test_a_start_that_is_not_on_free_cells_is_refused(tmp_path, burger, start, cause):
    with pytest.raises(UserError, match=cause):
        Floor(load_world(write_map(tmp_path), burger, WorldSettings(start=start)), burger.radius)


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 1000))
def test_the_walls_cover_just_the_occupied_cells(tmp_path_factory, seed):
    occupied = np.random.default_rng(seed).random((15, 20)) < 0.4
    image = np.where(occupied, WALL, FREE).astype(np.uint8)[::-1]
    world = load_world(write_map(tmp_path_factory.mktemp("map"), image, resolution=0.1))
    grid = Floor(world, 0.02).grid
    centres = grid.index((np.argwhere(np.ones_like(occupied))[:, ::-1] + 0.5) * 0.1)
    assert np.array_equal(grid.clearance(world, 0.05)[tuple(centres.T)] == 0, occupied.ravel())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"resolution": None}, "'resolution' is missing"),
        ({"resolution": "0,05"}, "'resolution' is wrong"),
        ({"origin": [0, 0]}, "'origin' is"),
        ({"mode": "colour"}, "'mode' is wrong"),
        ({"free_thresh": 0}, "no free cell"),
    ],
)
def test_a_broken_map_gets_one_line_with_the_file_and_the_cause(tmp_path, changes, cause):
    with pytest.raises(UserError, match=f"map.yaml.*{cause}"):
        load_world(write_map(tmp_path, **changes))


def test_an_image_that_is_cut_short_or_missing_or_given_alone_is_refused(tmp_path):
    path, image = write_map(tmp_path), tmp_path / "map.pgm"
    with pytest.raises(UserError, match="give the map's YAML"):
        load_world(image)
    image.write_bytes(image.read_bytes()[:200])
    with pytest.raises(UserError, match="cannot be read"):
        load_world(path)
    image.unlink()
    with pytest.raises(UserError, match="pgm, which is not there"):
        load_world(path)


def test_a_png_that_claims_a_huge_chunk_takes_no_memory_for_it(tmp_path):
    path, image = write_map(tmp_path, file="map.png"), tmp_path / "map.png"
    before, name, after = image.read_bytes().partition(b"IDAT")
    image.write_bytes(before[:-4] + b"\x7f" + before[-3:] + name + after)
    tracemalloc.start()
    with suppress(UserError):
        read_map(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * occupancy.MAX_IMAGE_BYTES


@pytest.mark.parametrize(("module", "limit"), [(occupancy, "MAX_CELLS"), (maps, "MAX_WALL_SIDES")])
def test_a_map_past_a_limit_is_refused(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(UserError, match="limit of 10 cell"):
        load_world(write_map(tmp_path))


def test_a_map_of_square_kilometres_is_refused_before_it_is_measured(tmp_path, burger):
    with pytest.raises(UserError, match="Is its unit right"):
        Floor(
            load_world(write_map(tmp_path, np.full((99, 99), FREE, np.uint8), resolution=10)), 0.1
        )
