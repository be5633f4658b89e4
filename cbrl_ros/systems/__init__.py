"""Which nodes make which system, and how `cbrl` and `ros2 launch` start them."""
