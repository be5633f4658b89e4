"""A Gazebo system that holds the world still until the nodes have answered each set of readings.

Gazebo loads this file into its own Python, by its bare name, so it imports nothing of the package.
Holding the world here leaves Gazebo's own pause and reset to the user.
"""

import threading
import time
from datetime import timedelta
from importlib import import_module
from typing import Any

# A reading can be lost, as the first ones are. The world then moves on, with the wheels stopped.
PATIENCE_S = 5.0
PATIENCE_AT_START_S = 0.2
LOOK_S = 0.1
MAX_CATCH_UP_S = 0.2
PAUSED_STEP_S = 0.01  # or a paused Gazebo spins


class Pacer:
    def configure(self, entity: int, sdf: Any, components: Any, events: Any) -> None:
        self._period_ms = int(sdf.get_string("period_ms"))
        self._real_time_factor = float(sdf.get_string("real_time_factor"))
        self._twist = import_module(f"{sdf.get_string('messages')}.twist_pb2").Twist
        self._arrival = threading.Condition()
        self._answer: Any = None
        self._patience = PATIENCE_AT_START_S
        self._due = time.monotonic()
        self._node = import_module(sdf.get_string("transport")).Node()
        self._wheels = self._node.advertise(sdf.get_string("wheels_topic"), self._twist)
        self._drive_topic = sdf.get_string("drive_topic")
        self._node.subscribe(self._twist, self._drive_topic, self._receive)

    def pre_update(self, info: Any, components: Any) -> None:
        if info.paused:
            time.sleep(PAUSED_STEP_S)
            return
        now_ms = (info.sim_time - info.dt) // timedelta(milliseconds=1)
        if now_ms and now_ms % self._period_ms == 0:
            self._wheels.publish(self._await_answer(now_ms))
        if self._real_time_factor:
            self._keep_time(info.dt.total_seconds() / self._real_time_factor)

    def reset(self, info: Any, components: Any) -> None:
        self._answer = None

    def _receive(self, twist: Any) -> None:
        with self._arrival:
            self._answer, self._patience = twist, PATIENCE_S
            self._arrival.notify()

    def _await_answer(self, stamp_ms: int) -> Any:
        def is_answered() -> bool:
            stamp = self._answer.header.stamp if self._answer else None
            return stamp is not None and stamp.sec * 1000 + round(stamp.nsec / 1e6) == stamp_ms

        deadline = time.monotonic() + self._patience
        while True:
            with self._arrival:
                if self._arrival.wait_for(is_answered, LOOK_S):
                    return self._answer
            # Gazebo cannot end while it is held, so it is let go once the bridge has left.
            publishers, _ = self._node.topic_info(self._drive_topic)
            if not publishers or time.monotonic() > deadline:
                return self._twist()

    def _keep_time(self, step_s: float) -> None:
        now = time.monotonic()
        self._due = max(self._due + step_s, now - MAX_CATCH_UP_S)
        if self._due > now:
            time.sleep(self._due - now)


def get_system() -> Pacer:
    return Pacer()
