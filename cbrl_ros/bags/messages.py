"""Message types without ROS: their definitions, and their bytes to objects and back."""

from functools import cache
from typing import Any

import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from cbrl_ros.bags.catalogue import Topic

RANGE = "sensor_msgs/msg/Range"
SCAN = "sensor_msgs/msg/LaserScan"
CLOCK = "rosgraph_msgs/msg/Clock"
TEXT = "std_msgs/msg/String"
BYTES = "std_msgs/msg/UInt8MultiArray"
VENDOR_TYPES = {
    "irobot_create_msgs/msg/IrIntensity": "std_msgs/Header header\nint16 value",
    "irobot_create_msgs/msg/IrIntensityVector": "std_msgs/Header header\nIrIntensity[] readings",
}
UNREADABLE = (SerdeError, zstandard.ZstdError)


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, definition in VENDOR_TYPES.items():
        store.register(get_types_from_msg(definition, name))
    return store


def plain(data: bytes) -> bytes:
    """A bag may compress each message by itself."""
    if data.startswith(zstandard.FRAME_HEADER):
        return zstandard.ZstdDecompressor().decompressobj().decompress(data)
    return data


def decode(data: bytes, type_name: str) -> Any:
    """Raises one of UNREADABLE."""
    try:
        return typestore().deserialize_cdr(data, type_name)
    except SerdeError:
        if type_name != RANGE:
            raise
        # Up to Humble, a Range ends without its variance.
        return typestore().deserialize_cdr(data + bytes(4), type_name)


def encode(type_name: str, **fields: Any) -> bytes:
    store = typestore()
    return bytes(store.serialize_cdr(store.types[type_name](**fields), type_name))


def is_stamped(topic: Topic) -> bool:
    """Whether its messages begin with a stamp, which can be had without decoding them."""
    if topic.type in typestore().fielddefs:
        _, fields = typestore().fielddefs[topic.type]
        return fields[0][0] == "header" or topic.type == CLOCK
    lines = (line.partition("#")[0].strip() for line in topic.definition.splitlines())
    first = next((line for line in lines if line and "=" not in line), "")
    return first.partition(" ")[0].endswith("Header")
