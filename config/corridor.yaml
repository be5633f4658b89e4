# A ROS parameter file for a simulated run. Copy it, change it, and give it as settings:=FILE,
# as --settings FILE, or to a single node as --params-file FILE. See docs/parameters.md.
/**:
  ros__parameters:
    seed: 0
    learn_minutes: 3.0
    drive_minutes: 2.0
    rule: lstd
    use_pose: false
    exploration: chaos
    speed_limit: 1.0
