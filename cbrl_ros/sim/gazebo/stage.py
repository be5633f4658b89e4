"""The files and the commands that start Gazebo for one world, robot and start pose."""

import os
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.gazebo.bridge_table import write_bridge_table
from cbrl_ros.sim.gazebo.installation import IONIC, Installation, environment_of
from cbrl_ros.sim.gazebo.moving import with_moving_obstacles
from cbrl_ros.sim.gazebo.window import window_layout
from cbrl_ros.sim.gazebo.world import prepare_world
from cbrl_ros.sim.sdf import Scene

WORLD_FILE, BRIDGE_FILE, WINDOW_FILE = "world.sdf", "bridge.yaml", "window.config"


@dataclass(frozen=True)
class Stage:
    gazebo: Installation
    folder: Path
    partition: str  # Gazebo's topics are seen only inside one

    @property
    def server_arguments(self) -> list[str]:
        # Jetty would start its clock before the robot is there, and its odometry would then never
        # share a stamp with its ranges.
        waiting = ["--wait-for-assets"] if self.gazebo.version > IONIC else []
        world = str(self.folder / WORLD_FILE)
        return ["-s", "-r", "-v", "1", "--headless-rendering", *waiting, world]

    @property
    def window_arguments(self) -> list[str]:
        return ["-g", "-v", "1", "--gui-config", str(self.folder / WINDOW_FILE)]

    @property
    def environment(self) -> dict[str, str]:
        """What to add to the environment of Gazebo and its bridge."""
        plugins = [str(Path(__file__).with_name("plugin")), os.getenv("GZ_SIM_SYSTEM_PLUGIN_PATH")]
        return {
            **environment_of(self.gazebo.command),
            "GZ_IP": "127.0.0.1",
            "GZ_PARTITION": self.partition,
            "GZ_SIM_SYSTEM_PLUGIN_PATH": os.pathsep.join(filter(None, plugins)),
        }

    @property
    def server_environment(self) -> dict[str, str]:
        # The sensors' pictures are so small that Mesa's threads cost more than they give.
        return {**self.environment, "LP_NUM_THREADS": "0"}

    def command(self, arguments: list[str]) -> list[str]:
        version = ["--force-version", str(self.gazebo.version)]
        return [self.gazebo.command, "sim", *arguments, *version]


def set_stage(
    gazebo: Installation,
    folder: Path,
    scene: Scene,
    profile: Profile,
    start: Floats,
    *,
    real_time_factor: float,
    lockstep: bool,
) -> Stage:
    """In lockstep, Gazebo waits for the command that answers each set of readings."""
    folder.mkdir(parents=True, exist_ok=True)
    bindings = gazebo.bindings if lockstep else None
    scene = with_moving_obstacles(scene, profile, gazebo)
    for name, content in scene.meshes.items():
        (folder / name).write_bytes(content)
    world = prepare_world(scene, profile, start, real_time_factor, bindings)
    (folder / WORLD_FILE).write_text(world, encoding="utf-8")
    (folder / WINDOW_FILE).write_text(window_layout(scene), encoding="utf-8")
    write_bridge_table(folder / BRIDGE_FILE, profile)
    return Stage(gazebo, folder.resolve(), f"cbrl_{uuid4().hex[:12]}")


def has_display() -> bool:
    return bool(os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY"))
