"""The folder on Gazebo's plugin path."""
