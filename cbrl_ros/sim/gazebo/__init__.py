"""What Gazebo is given: the robot's model, the world around it, and the bridge's table."""
