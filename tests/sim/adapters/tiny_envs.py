"""Environments as other people write them."""

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv


class Turns(AECEnv):
    """Two agents take four cells in turn, and whoever takes the last one wins."""

    possible_agents = ("first", "second")

    def observation_space(self, agent):
        return spaces.Dict({"taken": spaces.MultiBinary(4), "action_mask": spaces.MultiBinary(4)})

    def action_space(self, agent):
        return spaces.Discrete(4)

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection = list(self.possible_agents), "first"
        self.taken, self.infos = np.zeros(4, np.int8), {agent: {} for agent in self.agents}
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, 0)
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))

    def observe(self, agent):
        return {"taken": self.taken.copy(), "action_mask": 1 - self.taken}

    def step(self, action):
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        assert not self.taken[action]
        self.taken[action] = 1
        if self.taken.all():
            self.rewards = {agent: 1 if agent == self.agent_selection else -1 for agent in self.agents}
            self.terminations = dict.fromkeys(self.agents, True)
        self.agent_selection = self.agents[int(self.taken.sum()) % 2]


class Unequal(ParallelEnv):
    """The agents have different spaces, and the hare leaves early."""

    possible_agents, max_cycles = ("hare", "hound"), 12

    def observation_space(self, agent):
        return spaces.Box(0, 1, (2 if agent == "hare" else 3,))

    def action_space(self, agent):
        return spaces.Discrete(2, start=1) if agent == "hare" else spaces.Discrete(5, start=-1)

    def reset(self, seed=None, options=None):
        self.agents, self.steps, self.random = list(self.possible_agents), 0, np.random.default_rng(seed)
        return self._seen(), {}

    def step(self, actions):
        assert all(actions[agent] in self.action_space(agent) for agent in self.agents)
        self.steps += 1
        seen, done = (
            self._seen(),
            {agent: self.steps >= (5 if agent == "hare" else 12) for agent in self.agents},
        )
        self.agents = [agent for agent in self.agents if not done[agent]]
        return seen, dict(actions), done, dict.fromkeys(done, False), {}

    def _seen(self):
        return {agent: self.random.random(self.observation_space(agent).shape, "f4") for agent in self.agents}


class Hunt(gymnasium.Env):
    """A shot at the prey's side is a kill, and five misses end the hunt. It counts its open copies."""

    observation_space = spaces.Box(-1, 9, (2,))
    action_space = spaces.Discrete(2)
    opened, most, obeys_seeds = 0, 0, True

    def __init__(self):
        type(self).opened += 1
        type(self).most = max(self.most, self.opened)
        self.luck = np.random.default_rng(self.opened)

    def reset(self, seed=None, options=None):
        self.luck = np.random.default_rng(seed) if self.obeys_seeds else self.luck
        self.misses = self.steps = 0
        return self._seen(), {}

    def step(self, action):
        is_kill = action == (self.side > 0)
        self.misses, self.steps = self.misses + (not is_kill), self.steps + 1
        return self._seen(), float(is_kill), self.misses == 5, self.steps == 30, {}

    def close(self):
        type(self).opened -= 1

    def _seen(self):
        self.side = self.luck.uniform(-1, 1)
        return np.array([self.side, self.misses], np.float32)


class Nested(gymnasium.Env):
    observation_space = spaces.Dict(
        {"screen": spaces.Box(0, 255, (100, 100), np.uint8), "mood": spaces.Discrete(3, start=5)}
    )
    action_space = spaces.Tuple(
        [spaces.MultiDiscrete([2, 3]), spaces.Box(-2, 2, (1,)), spaces.MultiBinary(1)]
    )

    def reset(self, seed=None, options=None):
        return {"screen": np.zeros((100, 100), np.uint8), "mood": 5}, {}

    def step(self, action):
        assert action in self.action_space
        seen = {"screen": np.ones((100, 100), np.uint8), "mood": 5 + action[0][1]}
        return seen, action[1][0], bool(action[2][0]), False, {}
