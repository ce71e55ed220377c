"""A stand-in for ML-Agents' communicator. As a program, it is a tiny training build.

It writes protobuf by field numbers, so that it shares no mistake with our own messages.
"""

import random
import struct
import sys
from collections import defaultdict

import grpc

DOORS_STEPS, NAME = 20, "Walker?team=0"


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(fields):
    """A dict is a message, and a list is a repeated field."""
    content = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, float):
                content += varint(number << 3 | 5) + struct.pack("<f", value)
            elif isinstance(value, int):
                content += varint(number << 3) + varint(value)
            else:
                body = encode(value) if isinstance(value, dict) else value
                body = body.encode() if isinstance(body, str) else body
                content += varint(number << 3 | 2) + varint(len(body)) + body
    return content


def decode(content, *path):
    """The values of each field, in the message that the field numbers of `path` lead to."""
    fields, rest = defaultdict(list), iter(content)

    def read_number(byte):
        return byte if byte < 128 else byte & 127 | read_number(next(rest)) << 7

    for byte in rest:
        tag, value = read_number(byte), read_number(next(rest))
        fields[tag >> 3].append(bytes(next(rest) for _ in range(value)) if tag & 7 == 2 else value)
    return decode(b"".join(fields[path[0]]), *path[1:]) if path else fields


def floats(numbers):
    return struct.pack(f"<{len(numbers)}f", *numbers)


def sensor(*numbers, shape=None):
    return {1: bytes(shape or [len(numbers)]), 4: {1: floats(numbers)}}


def state(id_, sensors, reward=0.0, done=False, is_cut=False, forbidden=(), group_reward=0.0):
    return {7: reward, 8: done, 9: is_cut, 10: id_, 11: bytes(forbidden), 13: sensors, 15: group_reward}


def describe(continuous, branches, name=NAME):
    return {7: name, 9: {1: continuous, 2: len(branches), 3: bytes(branches)}}


class Communicator:
    def __init__(self, port, host="localhost"):
        # Each stands for a process, which has a connection of its own.
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        self._channel = grpc.insecure_channel(f"{host}:{port}", options)
        self.call = self._channel.unary_unary("/communicator_objects.UnityToExternalProto/Exchange")

    def exchange(self, output=None, status=200):
        """The trainer's input, or None if it says to end."""
        return self.read_input(self.call(encode({1: {1: status}} | ({2: output} if output else {})), 60))

    @staticmethod
    def read_input(reply):
        (status,) = decode(reply, 1)[1]
        assert status in (200, 400)
        return decode(reply)[3][0] if status == 200 else None

    def greet(self, version="1.5.0"):
        return self.exchange({2: {1: "Academy", 2: version, 7: "3.0.0", 8: {1: True}}})

    def start(self):
        """Gives the seed."""
        (seed,) = decode(self.greet(), 2)[1]
        assert decode(self.exchange(), 1)[4] == [1]
        return seed

    def step(self, agents, *described):
        """Each behaviour's actions, as lists of continuous and then discrete ones. None is the end."""
        output = {1: {2: [{1: name, 2: {1: states}} for name, states in agents.items()]}}
        if (reply := self.exchange(output | ({2: {5: list(described)}} if described else {}))) is None:
            return None
        assert not decode(reply, 1)[4]
        actions = {}
        for entry in decode(reply, 1)[1]:
            name, each = decode(entry)[1][0].decode(), map(decode, decode(entry, 2)[1])
            actions[name] = [
                [*memoryview(b"".join(action[6])).cast("f"), *b"".join(action[7])] for action in each
            ]
            assert len(actions[name]) == sum(not one[8] for one in agents[name])
        return actions

    def close(self):
        self._channel.close()


def play_doors(port):
    """Three agents, which get a point for the door under the lamp. The third door is locked."""
    game, step, rewards, described = Communicator(port), 0, [0.0] * 3, [describe(0, [3])]
    dice = random.Random(game.start())
    while True:
        lamps, states = [dice.randrange(2) for _ in rewards], []
        for agent, (lamp, reward) in enumerate(zip(lamps, rewards, strict=True)):
            seen = [sensor(lamp, dice.random())]
            if is_done := step and step % DOORS_STEPS == 0:
                states.append(state(agent, seen, reward, done=True))
            states.append(state(agent, seen, 0.0 if is_done else reward, forbidden=[0, 0, 1]))
        if (actions := game.step({NAME: states}, *described)) is None:
            return
        assert [2] not in actions[NAME]
        rewards = [float([lamp] == door) for lamp, door in zip(lamps, actions[NAME], strict=True)]
        step, described = step + 1, []


if __name__ == "__main__":
    play_doors(sys.argv[sys.argv.index("--mlagents-port") + 1])
