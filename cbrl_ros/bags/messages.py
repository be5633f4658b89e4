"""Message types without ROS: their definitions, and their bytes to objects and back."""

import struct
from functools import cache
from typing import Any, NamedTuple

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
# For each byte order: the length of the frame's name, and the numbers that follow that name.
RANGE_LAYOUTS = {
    mark: (struct.Struct(f"{order}12xI"), struct.Struct(f"{order}4x3f"))
    for mark, order in ((b"\0\0", ">"), (b"\0\1", "<"))
}
UNREADABLE = (SerdeError, zstandard.ZstdError, struct.error, KeyError)


class Reading(NamedTuple):
    """The part of a Range that we use."""

    min_range: float
    max_range: float
    range: float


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
    if type_name != RANGE:
        return typestore().deserialize_cdr(data, type_name)
    # By hand, since its last field differs between distributions and it is the commonest message.
    name_length, numbers = RANGE_LAYOUTS[data[:2]]
    (length,) = name_length.unpack_from(data)
    return Reading._make(numbers.unpack_from(data, 20 + length // 4 * 4))


def encode(type_name: str, **fields: Any) -> bytes:
    store = typestore()
    return bytes(store.serialize_cdr(store.types[type_name](**fields), type_name))


def unusable(topic: Topic) -> str:
    """Why nothing could be taken from a topic; empty if something could."""
    if not topic.count:
        return "with no messages"
    if topic.encoding != "cdr":
        return "not in CDR"
    return "" if topic.type in typestore().fielddefs else "of a type that is not a standard one"


def is_stamped(topic: Topic) -> bool:
    """Whether its messages begin with a stamp, which can be had without decoding them."""
    if topic.type in typestore().fielddefs:
        _, fields = typestore().fielddefs[topic.type]
        return fields[0][0] == "header" or topic.type == CLOCK
    lines = (line.partition("#")[0].strip() for line in topic.definition.splitlines())
    first = next((line for line in lines if line and "=" not in line), "")
    return first.partition(" ")[0].endswith("Header")
