import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from sdf_text import OFFICE, box, cylinder, link, model, pose, world

from cbrl_ros.errors import UserError
from cbrl_ros.files import shipped_names
from cbrl_ros.sim.sdf import load_scene, load_world
from cbrl_ros.worlds import sdf_document, sdf_survey
from cbrl_ros.worlds.solids import Solid

BODY_BOTTOM_M, BODY_TOP_M = 0.005, 0.07
WALL = model(link(box()), name="wall")
angles = st.floats(-3.14, 3.14)
offsets = st.floats(-5, 5)
flat_poses = st.tuples(offsets, offsets, angles)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(content):
        path = tmp_path_factory.mktemp("my wörlds") / "room.sdf"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_world(path)

    return read


def flat(x, y, yaw, attributes=""):
    return pose(x, y, 0, 0, 0, yaw, attributes=attributes)


def is_inside(polygon, points, slack):
    sides = np.roll(polygon, -1, axis=0) - polygon
    offset = points[:, None] - polygon
    leftward = sides[:, 0] * offset[..., 1] - sides[:, 1] * offset[..., 0]
    return (leftward >= -slack * np.linalg.norm(sides, axis=1)).all(axis=1)


@pytest.mark.parametrize("name", shipped_names("worlds", ".sdf"))
def test_a_shipped_world_is_read_whole(name):
    assert load_world(name).unused == ()


@pytest.mark.parametrize(
    ("name", "point", "distances"),
    [
        ("corridor", (0.75, 0), (0.25, 1, 0.25, 1)),
        ("dead_end", (0, 0), (1, 0.25, 1, 0.25)),
    ],
)
def test_a_shipped_world_has_its_stated_size(name, point, distances):
    rays = np.radians([[0, 90, 180, 270]])
    assert load_world(name).cast(np.array([point]), rays)[0] == pytest.approx(distances)


@given(st.lists(flat_poses, min_size=2, max_size=5))
def test_nested_poses_compose(read, poses):
    text = link(box(0.4, 0.2), flat(*poses[0]))
    for outer in poses[1:]:
        text = model(text, flat(*outer))
    corners = np.array([-0.2 - 0.1j, 0.2 - 0.1j, 0.2 + 0.1j, -0.2 + 0.1j])
    for x, y, yaw in poses:
        corners = corners * np.exp(1j * yaw) + complex(x, y)
    [polygon] = read(world(text)).polygons
    assert polygon @ [1, 1j] == pytest.approx(corners)


@given(flat_poses, flat_poses)
def test_every_way_to_write_a_pose_gives_the_same_world(read, outer, inner):
    x, y, yaw = inner
    in_frame = 'relative_to="base"'
    quaternion = (0, 0, np.sin(yaw / 2), np.cos(yaw / 2))
    forms = [
        flat(*inner, in_frame),
        flat(x, y, np.degrees(yaw), f'{in_frame} degrees="true"'),
        pose(x, y, 0, *quaternion, attributes=f'{in_frame} rotation_format="quat_xyzw"'),
    ]
    [nested] = read(world(model(link(box(), flat(*inner)), flat(*outer)))).polygons
    for form in forms:
        text = world(model(link(box()), form), f'<frame name="base">{flat(*outer)}</frame>')
        assert read(text).polygons[0] == pytest.approx(nested, abs=1e-9)


@given(st.tuples(angles, angles, angles), st.tuples(*[st.floats(0.05, 0.4)] * 3))
def test_the_outline_of_a_tilted_box_is_its_part_at_the_height_of_the_body(turn, size):
    transform = np.eye(4)
    transform[:3, :3], transform[2, 3] = Rotation.from_euler("xyz", turn).as_matrix(), 0.03
    outline = Solid("box", np.array(size), transform).outline(BODY_BOTTOM_M, BODY_TOP_M)
    grid = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 41)] * 3), axis=-1).reshape(-1, 3)
    points = (grid * size) @ transform[:3, :3].T + transform[:3, 3]
    points = points[(points[:, 2] > BODY_BOTTOM_M) & (points[:, 2] < BODY_TOP_M), :2]
    assert is_inside(outline, points, slack=1e-3).all()
    area = np.imag(np.conj(outline @ [1, 1j]) * np.roll(outline @ [1, 1j], -1)).sum() / 2
    assert area < 1.5 * ConvexHull(points).volume


def test_a_standing_cylinder_is_a_circle_and_a_lying_one_a_rectangle(read):
    standing = model(link(cylinder(0.1)), flat(1, 2, 0.3), "post")
    lying = model(link(cylinder(0.03, 1)), pose(0, 0, 0.03, np.pi / 2, 0, 0), "pipe")
    result = read(world(standing, lying))
    assert result.circles == pytest.approx(np.array([[1, 2, 0.1]]))
    assert np.ptp(result.polygons[0], axis=0) == pytest.approx([0.06, 1])


def test_a_floor_slab_and_a_table_top_are_no_obstacles():
    office = load_scene(OFFICE)
    assert office.floor_height == pytest.approx(0.5)
    assert len(office.world.polygons) == 4 + 2
    assert office.world.unused == ()
    assert office.world.start == pytest.approx([3, -2, np.radians(25) + 0.5])


def test_a_lone_model_is_a_world(read):
    assert len(read(f'<sdf version="1.6">{WALL}</sdf>').polygons) == 1


def test_a_merged_include_stands_where_a_plain_one_does(read):
    desk = OFFICE.parent / "models" / "desk"
    plain, merged = (
        read(world(model(f'<include merge="{m}"><uri>{desk}</uri>{flat(1, 2, 3)}</include>')))
        for m in ("false", "true")
    )
    assert merged.polygons[0] == pytest.approx(plain.polygons[0])
    assert plain.polygons[0].mean(axis=0) == pytest.approx([0.8812, 2.0169], abs=1e-4)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (
            model(link("<mesh><uri>sofa.dae</uri></mesh>"), name="sofa"),
            "sofa.dae (a mesh that",
        ),
        (model(link("<polyline/><polyline/>")), "(a <polyline> that encloses nothing"),
        (model(link(box(), part="visual"), name="ghost"), "ghost::link (a visual with no coll"),
        (model(link("<plane><normal>1 0 0</normal></plane>")), "not a level floor"),
        ("<include><uri>https://example.invalid/Chair</uri></include>", "Chair (a model that"),
        ('<population name="cans"/>', "<population> in the world"),
        ("<include><uri>model://sofa</uri></include>", "model://sofa (a model that was not found"),
        (model(link("<heightmap/>")), "(a <heightmap>, which is not read"),
        (model(link(box()), '<plugin filename="libspin.so"/>'), "libspin.so of thing (a plugin"),
        (model(link(box()), "<Pose>1 0 0 0 0 0</Pose>"), "<Pose> in thing"),
    ],
)
def test_geometry_that_cannot_be_used_is_named(read, content, named):
    [line] = read(world(WALL, content)).unused
    assert named in line


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f'\n\n<?xml version="1.0"?>\n{text}'.encode(),
        lambda text: f'\r\n<?xml version="1.0"?>\n{text}'.encode("utf-8-sig"),
        lambda text: f"<!-- café -- draft -->{text}".encode("cp1252"),
        lambda text: text.replace("1 1 0.2", "\n\t1.  +1.0\t2E-1 ").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, save):
    assert np.array_equal(read(save(world(WALL))).polygons, read(world(WALL)).polygons)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid XML"),
        (world(WALL).replace("</link>", ""), "line 3, is not valid XML"),
        (world(WALL, model(link(box(x="0,5")))), "line 4: <size> is '0,5 1 0.2'"),
        (world(model(link(box(x="nan")))), "write 3 numbers"),
        (world(model(link(box(x=-1)))), "above zero"),
        (world(model(link("<box/>"))), "has no <size>"),
        (world(model(link(""))), "needs a <geometry>"),
        (world(model(link(box()), pose(1, 2, 3))), "write 6 numbers"),
        (world(model(link(box()), flat(0, 0, 90, 'degree="true"'))), "no attribute 'degree'"),
        (world(model(link(box()), flat(0, 0, 0, 'relative_to="door"'))), "no frame 'door'"),
        (world(model(link(box()), flat(0, 0, 0, 'relative_to="thing"'))), "loop of frames"),
        (world("<include><uri>model://sofa</uri></include>"), "model://sofa (a model that was not"),
        (world("<include><uri>room.sdf</uri></include>"), "includes loop"),
        (world(model(link("<mesh/>"), name="maze")), "Most of"),
        (world("<xacro:wall/>"), "xacro cannot expand"),
        ('<robot name="r"/>', "gz sdf -p"),
        ('<!DOCTYPE sdf [<!ENTITY a "b">]><sdf/>', "XML entity"),
        ("<sdf>" + "<model>" * 200, "100 deep"),
    ],
)
def test_broken_sdf_gets_one_line_with_the_file_and_the_cause(read, text, cause):
    with pytest.raises(UserError) as error:
        read(text)
    assert cause in str(error.value)
    assert "room.sdf" in str(error.value)


@given(st.data())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(read, data):
    text = OFFICE.read_text().replace("model://desk", str(OFFICE.parent / "models" / "desk"))
    lines = text.splitlines()
    for _ in range(3):
        index = data.draw(st.integers(0, len(lines) - 1))
        lines[index] = data.draw(st.sampled_from(["", lines[index] * 2, lines[index - 1]]))
    try:
        result = read("\n".join(lines))
    except UserError as error:
        assert "room.sdf" in str(error)
    else:
        assert np.isfinite(result.edges).all()


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (sdf_survey, "MAX_SHAPES", "limit of 10 shapes"),
        (sdf_document, "MAX_ELEMENTS", "limit of 10 elements"),
        (sdf_document, "MAX_BYTES", "larger than the limit"),
    ],
)
def test_a_world_past_a_limit_is_refused(read, monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(UserError, match=cause):
        read(world(*[WALL] * 11))


def test_a_wrong_name_is_answered_with_the_right_ones():
    with pytest.raises(UserError, match="arena, corridor"):
        load_world("coridor")
