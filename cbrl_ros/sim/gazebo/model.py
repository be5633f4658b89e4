"""The robot's SDF model, made from its profile."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats, wrapped
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.drive import ray_bearings
from cbrl_ros.worlds.world import Heights

MODEL = "cbrl_robot"

DRIVE = "gazebo/drive"
PACED_DRIVE = "gazebo/paced_drive"
ODOMETRY = "gazebo/odom"
TRUE_POSE = "gazebo/true_pose"
CONTACTS = "gazebo/contacts"
TOUCHING = "gazebo/touching"

SENSOR_HEIGHT_M = 0.03
# A wall nearer than a sensor's minimum reads as open space, so each sensor sits inside the body.
SETBACK_M = 0.01
MIN_RANGE_M = 0.0005
FINEST_BEAM = math.radians(0.5)
# Gazebo reads a ray from the pixel beside the middle of a 128-pixel, 90° view.
HALF_PIXEL = math.atan(1 / 128)
SEEN_BY_SENSORS = 0b10
HIDDEN_FROM_SENSORS = 0b01
# Only the shell meets obstacles, and only the wheels and casters meet the ground.
MEETS_SHELL = 0b01
MEETS_WHEELS = 0b10

# The built-in simulator's wheels neither slip nor lag, so these grip and pull as no real ones do.
GRIP = 20.0
PULL_MPS2 = 80.0
MASS_KG = 0.5
MAX_STEP_MS = 4


@dataclass(frozen=True)
class PhysicsTiming:
    """Gazebo times sensors in whole milliseconds, and a period must be whole physics steps."""

    period_ms: int

    @classmethod
    def of(cls, profile: Profile) -> "PhysicsTiming":
        return cls(round(1000 * profile.period))

    @property
    def step_ms(self) -> int:
        return max(ms for ms in range(1, MAX_STEP_MS + 1) if self.period_ms % ms == 0)

    @property
    def rate(self) -> float:
        """Gazebo rounds its inverse down, so that is made to lie just above the period."""
        return 1000 / (self.period_ms + 1e-7)


def has_scanner(profile: Profile) -> bool:
    """One lidar then serves all sectors. Gazebo's time goes with the number of lidars."""
    sectors = profile.range_type == "LaserScan" and profile.sensor_width
    return bool(sectors and not profile.sensor_positions)


def range_topics(profile: Profile) -> list[str]:
    return [f"gazebo/ir{k}" for k in range(1 if has_scanner(profile) else profile.sensor_count)]


def scanner_beams(profile: Profile) -> tuple[Floats, Any]:
    """The bearings of as few beams as serve, and for each [sensor, ray] the index of its beam."""
    steps = np.rint(wrapped(ray_bearings(profile)) / FINEST_BEAM).astype(int)
    stride = max(np.gcd.reduce(steps.ravel() - steps.min()), 1)
    beams = np.arange(steps.min(), steps.max() + 1, stride)
    return FINEST_BEAM * beams, (steps - steps.min()) // stride


def setbacks(profile: Profile) -> Floats:
    """How far inside the rim each [sensor, ray] starts. Fans start where the built-in ones do."""
    rim = profile.outline.exit(profile.ray_origins[:, None], np.exp(1j * ray_bearings(profile)))
    return rim if profile.sensor_width else np.full_like(rim, SETBACK_M)


def robot_model(profile: Profile, pose: Floats, floor: float, command_topic: str) -> str:
    """The robot at (x, y, yaw), driven by the twists on `command_topic`."""
    x, y, yaw = pose
    rate = PhysicsTiming.of(profile).rate
    return f"""
<model name="{MODEL}">
  <pose>{x} {y} {floor} 0 0 {yaw}</pose>
  {_body(profile)}
  {_wheel(profile, "left", 1, profile.wheel_radius_scales[0])}
  {_wheel(profile, "right", -1, profile.wheel_radius_scales[1])}
  <plugin filename="gz-sim-diff-drive-system" name="gz::sim::systems::DiffDrive">
    <left_joint>left_axle</left_joint>
    <right_joint>right_axle</right_joint>
    <wheel_separation>{profile.wheel_separation}</wheel_separation>
    <wheel_radius>{profile.wheel_radius}</wheel_radius>
    <topic>/{command_topic}</topic>
    <odom_topic>/{ODOMETRY}</odom_topic>
    <odom_publish_frequency>{rate}</odom_publish_frequency>
    <frame_id>odom</frame_id>
    <child_frame_id>base_link</child_frame_id>
  </plugin>
  <plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher">
    <odom_topic>/{TRUE_POSE}</odom_topic>
    <odom_publish_frequency>{rate}</odom_publish_frequency>
    <odom_frame>world</odom_frame>
    <robot_base_frame>base_link</robot_base_frame>
  </plugin>
  <plugin filename="gz-sim-triggered-publisher-system" name="gz::sim::systems::TriggeredPublisher">
    <input type="gz.msgs.Contacts" topic="/{CONTACTS}"/>
    <output type="gz.msgs.Boolean" topic="/{TOUCHING}">data: true</output>
  </plugin>
</model>"""


def _body(profile: Profile) -> str:
    radius, (bottom, top, _) = profile.radius, Heights.of(profile)
    caster = min(radius / 8, top / 4)
    casters = "".join(
        f"""
    <collision name="{name}_caster">
      <pose>{side * (radius - 2 * caster)} 0 {caster + 0.00005} 0 0 0</pose>
      <geometry><sphere><radius>{caster}</radius></sphere></geometry>{surface(0, MEETS_WHEELS)}
    </collision>"""
        for name, side in (("front", 1), ("rear", -1))
    )
    shell = _shell(profile, (bottom + top) / 2, top - bottom)
    solids = "".join(
        f'<collision name="{name}">{shape}{surface(0, MEETS_SHELL)}</collision>'
        for name, shape in shell.items()
    )
    touched = "".join(f"<collision>{name}</collision>" for name in shell)
    # With its mass at floor level, the body does not rock when the wheels pull.
    return f"""
  <link name="base_link">
    {_inertial(MASS_KG, MASS_KG * radius**2 / 2)}
    {solids}
    <sensor name="bumper" type="contact">
      <contact>{touched}<topic>/{CONTACTS}</topic></contact>
    </sensor>{casters}{_sensors(profile)}{_looks(profile)}
  </link>"""


def _shell(profile: Profile, middle: float, height: float) -> dict[str, str]:
    """Shapes by name. A footprint is a plate just inside each of its sides."""
    if not profile.footprint:
        cylinder = _cylinder(profile.radius, height)
        return {"shell": f"<pose>0 0 {middle} 0 0 0</pose><geometry>{cylinder}</geometry>"}
    body, plates = profile.outline, {}
    thickness = body.inner_radius / 10
    for index, (corner, side) in enumerate(zip(body.corners, body.sides, strict=True)):
        places = corner + side / 2 + np.array([0.5j, -0.5j]) * thickness * side / abs(side)
        place = places[body.gap(places).argmin()]
        plates[f"shell{index}"] = (
            f"<pose>{place.real} {place.imag} {middle} 0 0 {np.angle(side)}</pose>"
            f"<geometry><box><size>{abs(side)} {thickness} {height}</size></box></geometry>"
        )
    return plates


def _wheel(profile: Profile, name: str, side: int, scale: float) -> str:
    radius, mass = scale * profile.wheel_radius, MASS_KG / 20
    tyre = _visual("tyre", _cylinder(radius, radius / 2), "0.05 0.05 0.05", roll=math.pi / 2)
    hub = _visual("hub", _cylinder(radius / 2, radius / 1.8), "0.9 0.9 0.9", roll=math.pi / 2)
    # A sphere touches the floor at one point, where a cylinder would scrub in every turn.
    return f"""
  <link name="{name}_wheel">
    <pose>0 {side * profile.wheel_separation / 2} {radius} 0 0 0</pose>
    {_inertial(mass, mass * radius**2 / 10)}
    <collision name="tyre">
      <geometry><sphere><radius>{radius}</radius></sphere></geometry>{surface(GRIP, MEETS_WHEELS)}
    </collision>{tyre}{hub}
  </link>
  <joint name="{name}_axle" type="revolute">
    <parent>base_link</parent>
    <child>{name}_wheel</child>
    <axis>
      <xyz>0 1 0</xyz>
      <limit><effort>{MASS_KG / 2 * PULL_MPS2 * radius}</effort></limit>
    </axis>
  </joint>"""


def _sensors(profile: Profile) -> str:
    if has_scanner(profile):
        return _lidar(profile, 0, 0j, 0, 0, scanner_beams(profile)[0])
    fan, places, aim = ray_bearings(profile)[0] - profile.bearings[0], profile.ray_origins, 0.0
    # In a fan the outer rays matter most, and they are truest when it is not turned.
    if not profile.sensor_width:
        places, aim = profile.rim_points - SETBACK_M * np.exp(1j * profile.bearings), HALF_PIXEL
    return "".join(
        _lidar(profile, index, places[index], -HALF_PIXEL, bearing + aim, fan)
        for index, bearing in enumerate(profile.bearings)
    )


def _lidar(
    profile: Profile, index: int, place: complex, pitch: float, yaw: float, beams: Floats
) -> str:
    height = profile.sensor_height or min(SENSOR_HEIGHT_M, 0.9 * profile.body_height)
    # Noise can bring a wall just out of reach into it.
    reach = profile.sensor_reach + 5 * profile.range_noise + setbacks(profile).max()
    return f"""
    <sensor name="ir{index}" type="gpu_lidar">
      <pose>{place.real} {place.imag} {height} 0 {pitch} {yaw}</pose>
      <topic>/{range_topics(profile)[index]}</topic>
      <update_rate>{PhysicsTiming.of(profile).rate}</update_rate>
      <lidar>
        <scan>
          <horizontal>
            <samples>{len(beams)}</samples>
            <min_angle>{beams[0]}</min_angle>
            <max_angle>{beams[-1]}</max_angle>
          </horizontal>
        </scan>
        <range><min>{MIN_RANGE_M}</min><max>{reach}</max></range>
        <visibility_mask>{SEEN_BY_SENSORS}</visibility_mask>
      </lidar>
    </sensor>"""


def _looks(profile: Profile) -> str:
    radius = profile.outline.inner_radius
    unit = max(radius, 1.5 * profile.wheel_radius) / 65
    parts = [
        _visual("chassis", _cylinder(0.62 * radius, 18 * unit), "0.1 0.1 0.1", z=13 * unit),
        _visual("shell", _cylinder(radius, 26 * unit), "0.93 0.93 0.9", z=33 * unit),
        _visual("band", _cylinder(1.004 * radius, 12 * unit), "0.02 0.02 0.03", z=31 * unit),
        _visual("lid", _cylinder(0.9 * radius, 6 * unit), "0.95 0.22 0.01", z=49 * unit),
        _visual("turret", _cylinder(0.42 * radius, 8 * unit), "0.04 0.05 0.07", z=56 * unit),
        _visual("lamp", _sphere(6 * unit), "0.2 0.9 1", x=0.68 * radius, z=52 * unit),
    ]
    for index, bearing in enumerate(profile.bearings):
        x, y = (0.97 * radius * part(bearing) for part in (math.cos, math.sin))
        parts.append(_visual(f"eye{index}", _sphere(5 * unit), "1 0.1 0.1", x, y, 31 * unit))
    return "".join(parts)


def _visual(
    name: str, shape: str, colour: str, x: float = 0, y: float = 0, z: float = 0, roll: float = 0
) -> str:
    return f"""
    <visual name="{name}_visual">
      <pose>{x} {y} {z} {roll} 0 0</pose>
      <geometry>{shape}</geometry>
      <material><ambient>{colour} 1</ambient><diffuse>{colour} 1</diffuse></material>
      <visibility_flags>{HIDDEN_FROM_SENSORS}</visibility_flags>
    </visual>"""


def surface(friction: float, meets: int) -> str:
    ode = f"<ode><mu>{friction}</mu><mu2>{friction}</mu2></ode>"
    contact = f"<contact><collide_bitmask>{meets}</collide_bitmask></contact>"
    return f"<surface><friction>{ode}</friction>{contact}</surface>"


def _inertial(mass: float, moment: float) -> str:
    moments = "".join(f"<{axis}>{moment}</{axis}>" for axis in ("ixx", "iyy", "izz"))
    return f"<inertial><mass>{mass}</mass><inertia>{moments}</inertia></inertial>"


def _cylinder(radius: float, length: float) -> str:
    return f"<cylinder><radius>{radius}</radius><length>{length}</length></cylinder>"


def _sphere(radius: float) -> str:
    return f"<sphere><radius>{radius}</radius></sphere>"
