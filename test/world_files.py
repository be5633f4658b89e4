"""Meshes and maps, for tests that write worlds of their own."""

import numpy as np
from PIL import Image
from sdf_text import box, link, model, pose

WALL, FREE, UNKNOWN = 0, 254, 205


def mesh(uri, more=""):
    return f"<mesh><uri>{uri}</uri>{more}</mesh>"


def at(x, y, z=0, yaw=0):
    return pose(x, y, z, 0, 0, yaw)


def polyline(points, height=0.3):
    corners = "".join(f"<point>{x} {y}</point>" for x, y in points)
    return f"<polyline>{corners}<height>{height}</height></polyline>"


def room(side=4, door=0.0, name="room"):
    """With the door at the east end of the north wall."""
    half = side / 2
    walls = [(-half, 0, 0.1, side), (half, 0, 0.1, side), (0, -half, side, 0.1)]
    walls.append((-door / 2, half, side - door, 0.1))
    links = (link(box(a, b, 1), at(x, y), f"wall{n}") for n, (x, y, a, b) in enumerate(walls))
    return model("".join(links), name=name)


def actor(waypoints, content="", script=""):
    """`waypoints` are (time, x, y)."""
    points = "".join(f"<waypoint><time>{t}</time>{at(x, y)}</waypoint>" for t, x, y in waypoints)
    trajectory = f'<trajectory id="0" type="walk">{points}</trajectory>'
    return f'<actor name="walker">{content}<script>{script}{trajectory}</script></actor>'


def block(size=(1, 1, 1), centre=(0, 0, 0)):
    from trimesh import creation

    return creation.box(size).apply_translation(centre)


def collada(nodes, meter=1, up="Z_UP"):
    """`nodes` gives each name a Trimesh and an offset. Their material is not defined."""
    geometries = scene = ""
    for name, (shape, offset) in nodes.items():
        sources = "".join(
            f"""<source id="{name}-{kind}">
            <float_array id="{name}-{kind}-a" count="{rows.size}">{_words(rows)}</float_array>
            <technique_common><accessor source="#{name}-{kind}-a" count="{len(rows)}" stride="3">
            {"".join(f'<param name="{axis}" type="float"/>' for axis in "XYZ")}
            </accessor></technique_common></source>"""
            for kind, rows in (("p", shape.vertices), ("n", shape.vertex_normals))
        )
        geometries += f"""<geometry id="{name}-g"><mesh>{sources}
          <vertices id="{name}-v"><input semantic="POSITION" source="#{name}-p"/></vertices>
          <triangles count="{len(shape.faces)}" material="paint">
            <input semantic="VERTEX" source="#{name}-v" offset="0"/>
            <input semantic="NORMAL" source="#{name}-n" offset="1"/>
            <p>{_words(shape.faces.repeat(2))}</p></triangles></mesh></geometry>"""
        scene += f"""<node id="{name}" name="{name}"><translate>{_words(offset)}</translate>
          <instance_geometry url="#{name}-g"><bind_material><technique_common>
            <instance_material symbol="paint" target="#lost"/>
          </technique_common></bind_material></instance_geometry></node>"""
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="{meter}" name="unit"/><up_axis>{up}</up_axis></asset>
<library_geometries>{geometries}</library_geometries>
<library_visual_scenes><visual_scene id="s">{scene}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def _words(numbers):
    return " ".join(map(str, np.ravel(numbers)))


def room_image():
    """A room of 60 by 40 cells in unknown space, with a block in its upper right part."""
    image = np.full((62, 82), UNKNOWN, np.uint8)
    image[10:52, 10:72] = WALL
    image[11:51, 11:71] = FREE
    image[11:21, 51:71] = WALL
    return image


def write_map(folder, image=None, file="map.pgm", **changes):
    Image.fromarray(room_image() if image is None else image).save(folder / file)
    keys = {"image": file, "resolution": 0.05, "origin": [0, 0, 0], "negate": 0}
    keys |= {"occupied_thresh": 0.65, "free_thresh": 0.196} | changes
    lines = [f"{key}: {value}\n" for key, value in keys.items() if value is not None]
    (folder / "map.yaml").write_text("".join(lines))
    return folder / "map.yaml"
