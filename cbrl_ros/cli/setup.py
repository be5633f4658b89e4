"""cbrl setup"""

import click

from cbrl_ros.workspace import set_up


@click.command()
@click.option("--td3", is_flag=True, help="Also install torch and the rest that TD3 needs.")
def command(td3: bool) -> None:
    """Install the Python libraries of cbrl_ros into a ROS workspace, after colcon build.

    They go into a virtual environment under install/, which cbrl, ros2 launch and ros2 run then
    use by themselves. The system's Python is not changed.
    """
    folder = set_up(["td3"] if td3 else [])
    click.echo(f"cbrl_ros is ready. Its libraries are in {folder}")
