"""The settings of cbrl check and cbrl init. Nothing here needs rclpy."""

from cbrl_ros.settings import Settings, setting


class CheckSettings(Settings):
    namespace: str = setting("", "Namespace of the robot's topics.")
    nudge: bool = setting(
        False, "Turn the robot on the spot and move it a little, to test its wheels and sensors."
    )
    wait: float = setting(10.0, "Longest wait for the robot to appear.", unit="s", low=0, high=600)
    listen: float = setting(2.0, "How long to listen to it then.", unit="s", low=0.5, high=60)
    use_sim_time: bool = setting(False, "Take the time from /clock, as for a simulated robot.")
