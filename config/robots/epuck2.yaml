# e-puck2 with cyberbotics/epuck_ros2.
body_diameter: 0.07
body_height: 0.045
wheel_radius: 0.02
wheel_separation: 0.05685
max_wheel_speed: 0.15
max_wheel_acceleration: 1.0
control_rate: 15.625  # the driver's 64 ms
sensor_bearings: [-15, -45, -90, -150, 150, 90, 45, 15]
sensor_width: 15
sensor_reach: 0.025
penalty_distance: 0.018
range_noise: 0.0005
range_topics: [ps0, ps1, ps2, ps3, ps4, ps5, ps6, ps7]
range_reliability: reliable
sensor_min_range: 0.009
nothing_seen: 0.06  # the driver extends its table past the declared maximum
too_near: measured
command_type: auto  # the robot takes Twist; in Webots it takes TwistStamped from Jazzy on
