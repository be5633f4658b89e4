# The default robot: a Khepera-like body with eight infrared sensors on its rim.
body_diameter: 0.13
wheel_radius: 0.021
wheel_separation: 0.088
max_wheel_speed: 0.3
max_wheel_acceleration: 3.0
control_rate: 10
sensor_bearings: [90, 45, 10, -10, -45, -90, -170, 170]
sensor_reach: 0.25
penalty_distance: 0.10
range_topics: [ir0, ir1, ir2, ir3, ir4, ir5, ir6, ir7]
command_type: twist
