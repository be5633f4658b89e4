"""The settings of cbrl check. Nothing here needs rclpy."""

from cbrl_ros.settings import Settings, setting


class CheckSettings(Settings):
    namespace: str = setting("", "Namespace of the robot's topics.")
    nudge: bool = setting(
        False, "Move the robot about 6 cm forward and 30 degrees left, to test its odometry."
    )
    wait: float = setting(4.0, "Longest wait for the robot to appear.", unit="s", low=0, high=600)
    listen: float = setting(2.0, "How long to listen to it then.", unit="s", low=0.5, high=60)
    use_sim_time: bool = setting(False, "Take the time from /clock, as for a simulated robot.")
