"""A stand-in for the Godot RL Agents plugin. As a program, it is a tiny training build."""

import json
import random
import socket
import struct
import sys

DOORS_STEPS = 20
SPACE = {"move": {"size": 2, "action_type": "continuous"}, "jump": {"size": 3, "action_type": "discrete"}}


class Plugin:
    """Each method sends one message and gives the trainer's next."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._file = self.socket.makefile("rb")
        assert self.receive() == {"type": "handshake", "major_version": "0", "minor_version": "7"}
        assert self.receive() == {"type": "env_info"}

    def receive(self):
        (length,) = struct.unpack("<I", self._file.read(4))
        return json.loads(self._file.read(length))

    def send(self, message):
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.socket.sendall(struct.pack("<I", len(body)) + body)
        return self.receive()

    def start(self, observations, space=SPACE, spaces=None):
        spaces = [space] * len(observations) if spaces is None else spaces
        about = {"type": "env_info", "n_agents": len(observations), "action_space": spaces}
        assert self.send(about) == {"type": "reset"}
        return self.send({"type": "reset", "obs": observations})

    def step(self, observations, rewards=None, done=None):
        rewards, done = rewards or [0.0] * len(observations), done or [False] * len(observations)
        return self.send({"type": "step", "obs": observations, "reward": rewards, "done": done, "info": []})

    def close(self):
        self._file.close()
        self.socket.close()


def play_doors(port, seed):
    """Two agents, which get a point for the door under the lamp."""
    dice, game, step = random.Random(seed), Plugin(port), 0
    seen = [{"obs": [dice.randrange(2), dice.random()]} for _ in range(2)]
    reply = game.start(seen, {"door": {"size": 2, "action_type": "discrete"}})
    while reply["type"] == "action":
        rewards = [
            float(act["door"] == own["obs"][0]) for act, own in zip(reply["action"], seen, strict=True)
        ]
        seen, step = [{"obs": [dice.randrange(2), dice.random()]} for _ in range(2)], step + 1
        reply = game.step(seen, rewards, [step % DOORS_STEPS == 0] * 2)


if __name__ == "__main__":
    flags = dict(word[2:].split("=") for word in sys.argv[1:] if "=" in word)
    sys.exit(play_doors(int(flags["port"]), int(flags["env_seed"])))
