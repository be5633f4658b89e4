from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from sdf_text import box, link, model, pose, world
from trimesh import util
from world_files import at, block, collada, mesh, polyline, room

from cbrl_ros.errors import UserError
from cbrl_ros.worlds import mesh_files
from cbrl_ros.worlds.floor import Floor
from cbrl_ros.worlds.loading import load_world
from cbrl_ros.worlds.meshes import Mesh, shapes_of
from cbrl_ros.worlds.occupancy import read_map
from cbrl_ros.worlds.solids import Solid

ROBOTIS = Path(__file__).parents[3] / "shared" / "worlds" / "turtlebot3"


def area(polygons):
    return shapely.union_all(shapes_of(polygons)).area


def write(path, shape):
    if path.suffix == ".gltf":
        for name, content in shape.export(file_type="gltf").items():
            (path if name == "model.gltf" else path.with_name(name)).write_bytes(content)
    elif path.suffix == ".DAE":
        path.write_text(collada({"part": (shape, (0, 0, 0))}))
    else:
        shape.export(path)


@pytest.mark.parametrize("suffix", [".stl", ".obj", ".glb", ".gltf", ".DAE"])
def test_every_format_gives_the_same_outline(tmp_path, build, suffix):
    write(tmp_path / f"sofa{suffix}", block((2, 1, 1), (1, 0, 0)))
    scaled = mesh(f"sofa{suffix}", "<scale>0.5 -2 1</scale>")
    sofa = build(model(link(scaled), at(5, 0, yaw=np.pi / 2)))
    assert sofa.bounds == pytest.approx(np.array([[4, 0], [6, 1]]), abs=1e-3)
    assert area(sofa.polygons) == pytest.approx(2, abs=0.01)
    assert set(sofa.files) == set(tmp_path.iterdir())


@pytest.mark.parametrize("up", ["Z_UP", "Y_UP"])
def test_collada_has_its_unit_and_nodes_and_is_not_turned_just_as_in_gazebo(tmp_path, build, up):
    nodes = {"near": (block((10, 20, 40)), (100, 0, 0)), "far": (block((10, 20, 40)), (200, 0, 0))}
    (tmp_path / "posts.dae").write_text(collada(nodes, meter=0.01, up=up))

    def bounds(more):
        return build(model(link(mesh("posts.dae", more)))).bounds.ravel()

    assert bounds("") == pytest.approx([0.95, -0.1, 2.05, 0.1], abs=1e-3)
    assert bounds("<submesh><name>far</name></submesh>")[0] == pytest.approx(1.95, abs=1e-3)
    centred = "<submesh><name>far</name><center>true</center></submesh>"
    assert bounds(centred)[0] == pytest.approx(-0.05, abs=1e-3)


@settings(max_examples=30)
@given(st.tuples(*[st.floats(-3.14, 3.14)] * 3), st.tuples(*[st.floats(0.2, 0.8)] * 3))
def test_a_box_of_triangles_has_the_outline_of_a_box(turn, size):
    transform = np.eye(4)
    transform[:3, :3], transform[2, 3] = Rotation.from_euler("xyz", turn).as_matrix(), 0.03
    shapes = Solid("box", np.array(size), transform), block(size).apply_transform(transform)
    for band in ((0.01, 0.1), (0.05, 0.05)):
        [solid], [triangles] = (
            shapes_of(shape.outlines(*band)) for shape in (shapes[0], Mesh(shapes[1].triangles))
        )
        assert solid.hausdorff_distance(triangles) < 1e-3


def test_a_house_in_one_mesh_is_entered_between_its_floor_and_its_roof(tmp_path, build, burger):
    slabs = [block((4, 4, 0.3), (0, 0, z)) for z in (0.15, 2.5)]
    walls = [block((0.1, 4, 2.2), (x, 0, 1.4)) for x in (-1.95, 1.95)]
    walls += [block((4, 0.1, 2.2), (0, y, 1.4)) for y in (-1.95, 1.95)]
    cupboard = block((3, 3, 1), (0.4, 0.4, 0.8))
    util.concatenate([*slabs, *walls, cupboard]).export(tmp_path / "house.stl")
    house = build(model(link(mesh("house.stl"))))
    assert area(house.polygons) == pytest.approx(4 * 4 - 3.8**2 + 3 * 3, abs=0.05)
    floor = Floor(house, burger.radius)
    assert not floor.is_open
    assert all(floor.start_pose(seed)[:2].min() < -1.1 for seed in range(20))


def test_walls_that_are_only_sheets_enclose_a_room(tmp_path, build, burger):
    sheets = block((3, 3, 1))
    sheets.update_faces(sheets.face_normals[:, 2] == 0)
    sheets.export(tmp_path / "sheets.obj")
    floor = Floor(build(model(link(mesh("sheets.obj")))), burger.radius)
    assert not floor.is_open
    assert floor.reachable.sum() == 28 * 28


def test_hilly_ground_is_refused_but_a_roof_of_the_same_shape_is_not(tmp_path, build):
    hill = block((8, 8, 1), (0, 0, 0.5))
    hill.vertices[hill.vertices[:, 0] > 0, 2] *= 0.3
    hill.export(tmp_path / "hill.stl")
    assert build(room(), model(link(mesh("hill.stl")), at(0, 0, 2.5))).unused == ()
    with pytest.raises(UserError, match="uneven ground"):
        build(room(), model(link(mesh("hill.stl"))))


def test_a_second_polyline_cuts_a_hole(build):
    square = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
    ring = build(model(link(polyline(2 * square) + polyline(square))))
    assert area(ring.polygons) == pytest.approx(12, abs=0.01)


@pytest.mark.parametrize(
    ("shape", "radii"),
    [
        ("<capsule><radius>0.3</radius><length>1</length></capsule>", (0.3, 0.3)),
        ("<ellipsoid><radii>0.5 0.2 1</radii></ellipsoid>", (0.5, 0.2)),
        ("<cone><radius>0.4</radius><length>1</length></cone>", (0.196, 0.196)),
    ],
)
def test_round_shapes_have_their_sizes(build, shape, radii):
    assert build(model(link(shape))).bounds[1] == pytest.approx(radii, abs=0.003)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.dae", b"<COLLADA", "a.dae is damaged"),
        ("a.stl", b"", "holds no triangles"),
        ("a.obj", b"v nan 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n", "a.obj is damaged"),
        ("a.stl", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.fbx", b"Kaydara", "save it as COLLADA"),
    ],
)
def test_a_mesh_that_cannot_be_read_is_named_with_its_cause(tmp_path, build, name, content, cause):
    (tmp_path / name).write_bytes(content)
    [part] = build(room(), model(link(mesh(name)))).unused
    assert cause in part
    with pytest.raises(UserError, match=f"Most of .* cannot be read: .*{cause}"):
        build(model(link(mesh(name))))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_TRIANGLES"])
def test_meshes_past_a_limit_are_refused(tmp_path, build, monkeypatch, limit):
    block().export(tmp_path / "a.stl")
    monkeypatch.setattr(mesh_files, limit, 10)
    with pytest.raises(UserError, match=r"a\.stl, the .* limit"):
        build(room(), model(link(mesh("a.stl"))))


def test_the_state_that_gazebo_classic_saved_places_and_sizes_a_model(build):
    crate = model(link(box(1, 1, 1), at(0.5, 0)), at(9, 9), "crate")
    saved = f'{at(2, 0, yaw=np.pi / 2)}<scale>2 0.5 1</scale><link name="link">'
    saved += f"{at(2, 1, yaw=np.pi / 2)}</link>"
    state = f'<state><model name="crate">{saved}</model><deletions><name>room</name></deletions>'
    result = build(crate, room(), f"{state}</state>")
    assert result.bounds == pytest.approx(np.array([[1.75, 0], [2.25, 2]]))
    assert result.unused == ()


def test_a_xacro_world_is_expanded_with_its_defaults(tmp_path):
    macro = f'<xacro:macro name="post" params="x">{model(link(box()), at("${2 * x}", 0))}'
    space = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
    (tmp_path / "post.xacro").write_text(f"<sdf {space}>{macro}</xacro:macro></sdf>")
    text = world(
        '<xacro:arg name="x" default="2"/><xacro:include filename="post.xacro"/>',
        '<xacro:post x="$(arg x)"/>',
    )
    (tmp_path / "posts.sdf.xacro").write_text(text.replace("<sdf", f"<sdf {space}"))
    posts = load_world(tmp_path / "posts.sdf.xacro")
    assert (posts.name, posts.bounds[0, 0]) == ("posts", 3.5)
    assert set(posts.files) == set(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("variable", "folder", "uri"),
    [
        ("GZ_FUEL_CACHE_PATH", "host/me/models/big sofa/2", "https://host/1.0/Me/models/Big Sofa"),
        ("GZ_FUEL_CACHE_PATH", "a/me/models/big%20sofa/1", "https://b/1.0/me/models/Big%20Sofa/1"),
        ("HOME", ".gz/fuel/host/me/models/sofa/3", "https://host/1.0/me/models/sofa/tip"),
        ("HOME", ".gazebo/models/sofa", "model://sofa"),
        ("AMENT_PREFIX_PATH", "share/home/models/sofa", "model://sofa"),
        ("AMENT_PREFIX_PATH", "share/home/things/sofa", "package://home/things/sofa"),
    ],
)
def test_a_model_is_found_in_the_fuel_cache_and_in_sourced_packages(
    tmp_path, build, monkeypatch, variable, folder, uri
):
    sofa = tmp_path / "elsewhere" / folder
    sofa.mkdir(parents=True)
    block().export(sofa / "sofa.stl")
    (sofa / "model.sdf").write_text(f"<sdf>{model(link(mesh(f'{uri}/files/sofa.stl')))}</sdf>")
    if not uri.startswith("http"):
        (sofa / "model.sdf").write_text(f"<sdf>{model(link(mesh(f'{uri}/sofa.stl')))}</sdf>")
    include = f"<include><uri>{uri}</uri>{pose(3, 0, 0, 0, 0, 0)}</include>"
    with pytest.raises(UserError, match="Most of"):
        build(include)
    monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    found = build(include)
    assert found.bounds[0, 0] == pytest.approx(2.5, abs=1e-3)
    assert sofa / "sofa.stl" in found.files


@pytest.mark.skipif(not ROBOTIS.exists(), reason="needs ROBOTIS's world and map in ../shared")
def test_the_turtlebot3_world_has_its_walls_where_its_map_has_them(burger):
    grid, meshes = read_map(ROBOTIS / "map/map.yaml"), load_world(ROBOTIS / "world.sdf", burger)
    cells = (np.argwhere(grid.occupied)[:, ::-1] + 0.5) * grid.resolution + grid.origin[:2]
    assert meshes.clearance(cells).max() <= 2 * grid.resolution
    places = Floor(meshes, burger.radius).places(np.random.default_rng(0), 100)
    angles = np.tile(np.radians(np.arange(360)), (100, 1))
    seen = (places @ [1, 1j])[:, None] + meshes.cast(places, angles) * np.exp(1j * angles)
    apart, _ = KDTree(cells).query(np.column_stack([seen.real.ravel(), seen.imag.ravel()]))
    # The map lacks the backs of two pillars.
    assert apart[np.abs(seen.ravel()) > 1.8].max() <= 2 * grid.resolution
