"""A rehearsal robot that runs in a thread, in the namespace of a test's graph."""

from contextlib import contextmanager
from threading import Event, Thread

from cbrl_ros.sim.rehearsal_settings import RehearsalSettings
from cbrl_ros.sim.sdf import load_world


@contextmanager
def rehearsing(graph, profile, world="corridor_large", **link):
    from cbrl_ros.tools.rehearsal import RehearsalRobot

    settings = RehearsalSettings(**link)
    robot = RehearsalRobot(profile, load_world(world), settings, 0, **graph.options)
    done = Event()
    thread = Thread(target=robot.run, args=(done.is_set,))
    thread.start()
    try:
        yield robot
    finally:
        done.set()
        thread.join()
        robot.destroy_node()
