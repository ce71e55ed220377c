"""The protobuf messages of a .demo file, under our own names and with only the fields that we use."""

import io
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory  # type: ignore[import-untyped]
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from google.protobuf.proto import serialize_length_prefixed  # type: ignore[import-untyped]

BEHAVIOUR_OFFSET = 33
"""The header is rewritten when a recording ends, so it has a fixed room."""
NEWEST_VERSION = 1
OWN_NAME = b"(playalike)"
"""In the header of our own files. Unity's recorder takes brackets out of the names that it is given."""
PNG = 1
CHANNELS_FIRST = [1, 2, 2]
"""An image's dimension properties: an ordinary axis, then two along which things move."""

# Packed floats are declared as bytes, which NumPy reads without a Python object for each. So are
# observations, to be counted before they are parsed.
_FIELDS = {
    "Header": "int32 version 1, bytes name 2, int32 records 3, int32 episodes 4, float mean_reward 5",
    "Behaviour": "int32 old_stacks 2, int32[] old_sizes 3, bool old_is_continuous 6, bytes name 7, "
    "Controls controls 9",
    "Controls": "int32 continuous 1, int32 branch_count 2, int32[] branches 3, bytes[] descriptions 4",
    "Record": "State state 1, Action action 2",
    "State": "float reward 7, bool done 8, bool is_cut 9, int32 id 10, bytes forbidden 11, "
    "bytes[] observations 13, float group_reward 15",
    "Action": "bytes old_floats 1, bytes continuous 6, int32[] discrete 7",
    "Observation": "int32[] shape 1, int32 compression 2, bytes png 3, Floats floats 4, "
    "int32[] channel_mapping 5, int32[] dimension_properties 6, bytes name 8",
    "Floats": "bytes packed 1",
}


def make_classes(**others: str) -> dict[str, Any]:
    """By name: a file's messages, and `others` that may hold them."""
    tables = _FIELDS | others
    file = descriptor_pb2.FileDescriptorProto(name="demo.proto", syntax="proto3")
    for message, fields in tables.items():
        described = file.message_type.add(name=message)
        for kind, name, number in map(str.split, fields.split(",")):
            item = kind.removesuffix("[]")
            typed = {"type_name": item} if item in tables else {"type": f"TYPE_{item.upper()}"}
            label = "LABEL_OPTIONAL" if item == kind else "LABEL_REPEATED"
            described.field.add(name=name, number=int(number), label=label, **typed)
    return dict(message_factory.GetMessages([file], descriptor_pool.DescriptorPool()))


_CLASSES = make_classes()
Header, Behaviour, Record, Observation = map(
    _CLASSES.__getitem__, ("Header", "Behaviour", "Record", "Observation")
)
_LONGEST_MESSAGE = 16 * 1024**2
_LONGEST_PREFIX = 5


class DamageError(Exception):
    """Says what is wrong with a message. Whoever catches it knows the place."""


def parsed(kind: Any, content: bytes) -> Any:
    try:
        return kind.FromString(content)
    except DecodeError:
        raise DamageError("its bytes are damaged") from None


def parse_prefixed(kind: Any, content: bytes, start: int) -> tuple[Any, int]:
    """The message whose length stands at `start`, and where it ends."""
    length = 0
    for place, byte in enumerate(content[start : start + _LONGEST_PREFIX]):
        length |= (byte & 0x7F) << 7 * place
        if length > _LONGEST_MESSAGE:
            raise DamageError(f"it claims more than the limit of {_LONGEST_MESSAGE // 1024**2} MB")
        if byte < 0x80:
            if (end := start + place + 1 + length) <= len(content):
                return parsed(kind, content[end - length : end]), end
            break
    raise DamageError("the file is cut short there")


def serialize_prefixed(message: Any) -> bytes:
    serialize_length_prefixed(message, output := io.BytesIO())
    return output.getvalue()
