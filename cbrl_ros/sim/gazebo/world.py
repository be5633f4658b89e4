"""A world made ready for Gazebo: with the robot, the systems it needs, and ground that grips."""

import re
from copy import deepcopy
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.gazebo import model
from cbrl_ros.sim.gazebo.installation import Bindings
from cbrl_ros.sim.sdf import Scene

WORLD = "cbrl"
MEETS_ALL = 0xFF
NAMED_PARTS = ("model", "link", "collision", "visual")
SYSTEMS = {
    "physics": "Physics",
    "contact": "Contact",
    "sensors": "Sensors",
    "user-commands": "UserCommands",
    "scene-broadcaster": "SceneBroadcaster",
}
SUN = """<light name="cbrl_sun" type="directional">
  <diffuse>0.8 0.8 0.8 1</diffuse><direction>0.35 0.5 -0.8</direction>
</light>"""


def prepare_world(
    scene: Scene,
    profile: Profile,
    start: Floats,
    real_time_factor: float,
    lockstep: Bindings | None,
) -> str:
    """The whole world as SDF. With `lockstep`, Gazebo waits for the answer to each reading."""
    document = deepcopy(scene.document)
    [world] = document.findall("world")
    world[:] = [child for child in world if not _is_replaced(child)]
    world.set("name", WORLD)
    document.attrib.setdefault("version", "1.9")
    _name_apart(world)
    if world.find("light") is None:
        world.append(fromstring(SUN))
    for link in world.iterfind(".//model/link"):
        link[:] = [part for part in link if not _lacks_mesh(part)]
        _show_collisions_to_sensors(link)
        for collision in link.findall("collision"):
            _keep_from_wheels(collision)

    timing = model.PhysicsTiming.of(profile)
    topic = model.PACED_DRIVE if lockstep else model.DRIVE
    additions = [
        f"""<physics name="cbrl" type="dart">
          <max_step_size>{timing.step_ms / 1000}</max_step_size>
          <real_time_factor>{0 if lockstep else real_time_factor}</real_time_factor>
        </physics>""",
        *(
            f'<plugin filename="gz-sim-{file}-system" name="gz::sim::systems::{name}"/>'
            for file, name in SYSTEMS.items()
        ),
        _ground(scene),
        model.robot_model(profile, start, scene.floor_height, topic),
    ]
    if lockstep:
        additions.append(_pacer(timing, real_time_factor, lockstep))
    world.extend(fromstring(addition) for addition in additions)
    indent(document)
    return tostring(document, encoding="unicode")


def _is_replaced(element: Element) -> bool:
    system = element.get("name", "").rpartition("::")[2]
    is_ours = element.tag == "plugin" and system in SYSTEMS.values()
    return is_ours or element.tag == "physics"


def _lacks_mesh(part: Element) -> bool:
    """The reader has given each mesh that it found a whole path. Ours lie beside the world."""
    uri = part.findtext("geometry/mesh/uri")
    return uri is not None and not (uri.startswith("/") or re.fullmatch(r"cbrl_\w+\.stl", uri))


def _name_apart(world: Element) -> None:
    """Gazebo refuses a wall that was copied with its name, or has none; the built-in does not."""
    for parent in [world, *world.iterfind(".//model"), *world.iterfind(".//model/link")]:
        taken = {""}
        for index, part in enumerate(child for child in parent if child.tag in NAMED_PARTS):
            if part.get("name", "") in taken:
                part.set("name", f"{part.get('name', part.tag)}_cbrl_{index}")
            taken.add(part.attrib["name"])


def _ground(scene: Scene) -> str:
    """What the wheels run on. In a world with no plane of its own, all else stands on it too."""
    plane = "<geometry><plane><normal>0 0 1</normal><size>200 200</size></plane></geometry>"
    meets = model.MEETS_WHEELS if scene.has_plane else MEETS_ALL
    # It is drawn a little lower, so that a floor of the user's own shows above it.
    visual = f"""<visual name="visual">
      <pose>0 0 -0.002 0 0 0</pose>{plane}
      <material><ambient>0.5 0.5 0.5 1</ambient><diffuse>0.5 0.5 0.5 1</diffuse></material>
      <visibility_flags>{model.HIDDEN_FROM_SENSORS}</visibility_flags>
    </visual>"""
    return f"""<model name="cbrl_ground">
      <static>true</static>
      <pose>0 0 {scene.floor_height} 0 0 0</pose>
      <link name="link">
        <collision name="collision">{plane}{model.surface(model.GRIP, meets)}</collision>
        {"" if scene.has_plane else visual}
      </link>
    </model>"""


def _show_collisions_to_sensors(link: Element) -> None:
    """Gazebo's range sensors see visuals. Here they see just what the robot can hit instead."""
    visuals = {}
    for visual in link.findall("visual"):
        _child(visual, "visibility_flags").text = str(model.HIDDEN_FROM_SENSORS)
        visuals[_form(visual)] = visual
    for index, collision in enumerate(link.findall("collision")):
        if collision.find("geometry/plane") is not None:
            continue
        twin = visuals.get(_form(collision))
        if twin is None:
            twin = SubElement(link, "visual", name=f"cbrl_collision_{index}")
            twin.extend(deepcopy(part) for part in collision if part.tag in ("pose", "geometry"))
            SubElement(twin, "material").append(fromstring("<diffuse>0.7 0.7 0.7 1</diffuse>"))
            if visuals:
                SubElement(twin, "transparency").text = "1"
                SubElement(twin, "cast_shadows").text = "false"
        flags = model.HIDDEN_FROM_SENSORS | model.SEEN_BY_SENSORS
        _child(twin, "visibility_flags").text = str(flags)


def _form(part: Element) -> str:
    """Equal for a visual and a collision of one shape and pose."""
    elements = [element for tag in ("pose", "geometry") for element in part.iterfind(tag)]
    return repr([(e.tag, e.attrib, (e.text or "").split()) for top in elements for e in top.iter()])


def _keep_from_wheels(collision: Element) -> None:
    """A tyre that could touch a wall would climb it."""
    mask = _child(_child(_child(collision, "surface"), "contact"), "collide_bitmask")
    mask.text = str(MEETS_ALL & ~model.MEETS_WHEELS)


def _child(parent: Element, tag: str) -> Element:
    child = parent.find(tag)
    return SubElement(parent, tag) if child is None else child


def _pacer(timing: model.PhysicsTiming, real_time_factor: float, bindings: Bindings) -> str:
    return f"""
    <plugin filename="gz-sim-python-system-loader-system"
            name="gz::sim::systems::PythonSystemLoader">
      <module_name>cbrl_pacer</module_name>
      <transport>{bindings.transport}</transport>
      <messages>{bindings.messages}</messages>
      <drive_topic>{model.DRIVE}</drive_topic>
      <wheels_topic>{model.PACED_DRIVE}</wheels_topic>
      <period_ms>{timing.period_ms}</period_ms>
      <real_time_factor>{real_time_factor}</real_time_factor>
    </plugin>"""
