"""The layout of Gazebo's window: its stock view is from too far off for so small a robot."""

import math

from cbrl_ros.sim.sdf import Scene

PITCH = 0.85
YAW = 1.2
UNSEEN_PLUGINS = (
    "GzSceneManager",
    "InteractiveViewControl",
    "CameraTracking",
    "EntityContextMenuPlugin",
    "SelectEntities",
)


def window_layout(scene: Scene) -> str:
    low, high = scene.world.bounds
    x, y = (low + high) / 2
    distance = 1.15 * math.dist(low, high)
    back, up = 1.08 * distance * math.cos(PITCH), scene.floor_height + distance * math.sin(PITCH)
    camera = f"{x - back * math.cos(YAW)} {y - back * math.sin(YAW)} {up} 0 {PITCH} {YAW}"
    unseen = "".join(_floating(name, 5, 5) for name in UNSEEN_PLUGINS)
    buttons = "<play_pause>true</play_pause><step>true</step><use_event>true</use_event>"
    figures = "<sim_time>true</sim_time><real_time_factor>true</real_time_factor>"
    return f"""<?xml version="1.0"?>
<window><width>1200</width><height>800</height><dialog_on_exit>false</dialog_on_exit></window>
<plugin filename="MinimalScene" name="View">
  <gz-gui>
    <title>View</title>
    <property type="bool" key="showTitleBar">false</property>
    <property type="string" key="state">docked</property>
  </gz-gui>
  <engine>ogre2</engine>
  <scene>scene</scene>
  <horizontal_fov>60</horizontal_fov>
  <camera_pose>{camera}</camera_pose>
</plugin>{unseen}
{_floating("WorldControl", 170, 72, "left", buttons)}
{_floating("WorldStats", 290, 110, "right", figures)}
"""


def _floating(name: str, width: int, height: int, side: str = "", settings: str = "") -> str:
    lines = "".join(f'<line own="{edge}" target="{edge}"/>' for edge in (side, "bottom"))
    anchors = f'<anchors target="View">{lines}</anchors>' if side else ""
    return f"""
<plugin filename="{name}" name="{name}">
  <gz-gui>
    <property type="string" key="state">floating</property>
    <property type="bool" key="showTitleBar">false</property>
    <property type="bool" key="resizable">false</property>
    <property type="double" key="width">{width}</property>
    <property type="double" key="height">{height}</property>
    <property type="double" key="z">1</property>{anchors}
  </gz-gui>{settings}
</plugin>"""
