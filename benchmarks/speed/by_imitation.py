"""`imitation` and its Stable-Baselines3, in their own environment. A lap of cloning is one epoch."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from imitation.algorithms.adversarial.gail import GAIL
from imitation.algorithms.bc import BC
from imitation.data.types import Transitions
from imitation.rewards.reward_nets import BasicRewardNet
from imitation.util import logger
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv

from benchmarks.speed import chase_rules as rules
from benchmarks.speed import terms
from benchmarks.speed.laps import Lap

MOVES = Discrete(len(rules.MOVES))
LAYERS = [terms.WIDTH] * 2

torch.set_num_threads(1)
torch.manual_seed(0)
# PyTorch's checks of a distribution's arguments cost time, and a careful user turns them off.
torch.distributions.Distribution.set_default_validate_args(False)


def cloning(folder: Path) -> Iterator[Lap]:
    data = dict(np.load(folder / terms.EXAMPLES))
    return _epochs(_cloner(folder, _transitions(data["features"], data["actions"])), data)


def cloning_ready_batches(folder: Path) -> Iterator[Lap]:
    """Without its data loader, which takes most of its time."""
    data = dict(np.load(folder / terms.EXAMPLES))
    return _epochs(_cloner(folder, _ready_batches(data)), data)


def action(folder: Path) -> Iterator[Lap]:
    data = dict(np.load(folder / terms.EXAMPLES))
    cloner = _cloner(folder, _ready_batches(data))
    cloner.train(n_epochs=1, progress_bar=False)
    policy, features = cloner.policy, list(data["held_features"][: terms.CALLS])
    while True:
        with Lap(count=terms.CALLS) as lap:
            drawn = [policy.predict(each, deterministic=False)[0] for each in features]
        lap.check = float((np.array(drawn) == data["held_actions"][: terms.CALLS]).mean())
        yield lap


def gail(folder: Path, matches: int = terms.MANY_MATCHES, rounds: int = terms.ROUNDS_A_LAP) -> Iterator[Lap]:
    data, given = np.load(folder / terms.EXAMPLES), json.loads((folder / terms.GAIL_TERMS).read_text("utf-8"))
    game = _Chases(matches, given["inputs"])
    ppo = PPO(
        "MlpPolicy",
        game,
        n_steps=given["round"] // matches,
        batch_size=given["batch"],
        n_epochs=1,
        learning_rate=given["policy_rate"],
        gamma=given["discount"],
        gae_lambda=given["trace"],
        clip_range=given["clip"],
        policy_kwargs={"net_arch": {"pi": LAYERS, "vf": [given["critic_width"]] * 2}},
        device="cpu",
    )
    trainer = GAIL(
        demonstrations=_transitions(game.widened(data["observations"]), data["actions"]),
        demo_batch_size=given["pairs"],
        n_disc_updates_per_round=given["discriminator_updates"],
        disc_opt_kwargs={"lr": given["discriminator_rate"]},
        venv=game,
        gen_algo=ppo,
        reward_net=BasicRewardNet(
            game.observation_space, MOVES, hid_sizes=[given["discriminator_width"]] * 2
        ),
        custom_logger=logger.configure(folder / "logs", []),
    )
    for number in count():
        before = ppo.num_timesteps
        with Lap() as lap:
            trainer.train(given["round"] * (rounds if number else 1))
        lap.count, lap.check = ppo.num_timesteps - before, _coins(ppo, given["inputs"])
        yield lap


def gail_few_matches(folder: Path) -> Iterator[Lap]:
    """So slow that a lap is one round."""
    return gail(folder, terms.FEW_MATCHES, 1)


def _coins(ppo: PPO, inputs: int) -> float:
    game = _Chases(terms.TRIAL_MATCHES, inputs)
    seen, total = game.reset(), 0.0
    for _ in range(rules.LENGTH):
        seen, coins, _, _ = game.step(ppo.predict(seen, deterministic=False)[0])
        total += float(coins.mean())
    return total


def _transitions(observations: np.ndarray, actions: np.ndarray) -> Transitions:
    """Nothing here looks at the next observation or at the ends of matches."""
    infos, ends = np.full(len(actions), {}), np.zeros(len(actions), bool)
    return Transitions(observations, actions.astype(np.int64), infos, observations, ends)


def _ready_batches(data: dict[str, np.ndarray]) -> list[dict[str, torch.Tensor]]:
    features, actions = torch.as_tensor(data["features"]), torch.as_tensor(data["actions"]).long()
    order = torch.randperm(len(actions)).reshape(-1, terms.BATCH)
    return [{"obs": features[rows], "acts": actions[rows]} for rows in order]


def _cloner(folder: Path, demonstrations: Iterable) -> BC:
    inputs = Box(-np.inf, np.inf, (terms.INPUTS,))
    return BC(
        observation_space=inputs,
        action_space=MOVES,
        policy=ActorCriticPolicy(inputs, MOVES, lambda _: 0.0, net_arch={"pi": LAYERS, "vf": []}),
        demonstrations=demonstrations,
        batch_size=terms.BATCH,
        rng=np.random.default_rng(0),
        device="cpu",
        custom_logger=logger.configure(folder / "logs", []),
    )


def _epochs(cloner: BC, data: dict[str, np.ndarray]) -> Iterator[Lap]:
    while True:
        with Lap(count=len(data["actions"])) as lap:
            cloner.train(n_epochs=1, progress_bar=False)
        likeliest, _ = cloner.policy.predict(data["held_features"], deterministic=True)
        lap.check = float((likeliest == data["held_actions"]).mean())
        yield lap


class _Chases(VecEnv):
    """All its matches step in one call, as ours do. That is far quicker than an environment for each."""

    render_mode = None

    def __init__(self, matches: int, inputs: int) -> None:
        super().__init__(matches, Box(-np.inf, np.inf, (inputs,)), MOVES)
        self._rng = np.random.default_rng(0)
        self._columns = np.arange(inputs) % len(rules.OBSERVATIONS)

    def widened(self, observations: np.ndarray) -> np.ndarray:
        """Repeated, so that its networks have as many inputs as ours, which see the history too."""
        return observations.take(self._columns, axis=1)

    def reset(self):
        self._state = rules.start(self._rng.integers(2**20, size=self.num_envs))
        self._steps = 0
        return self.widened(rules.observe(self._state))

    def step_async(self, actions):
        self._moves = actions

    def step_wait(self):
        coins, seen = rules.step(self._state, self._moves), self.widened(rules.observe(self._state))
        self._steps += 1
        if self._steps < rules.LENGTH:
            return seen, coins, np.zeros(self.num_envs, bool), [{} for _ in range(self.num_envs)]
        infos = [{"terminal_observation": last} for last in seen]
        return self.reset(), coins, np.ones(self.num_envs, bool), infos

    def get_attr(self, attr_name, indices=None):
        return [getattr(self, attr_name)] * self.num_envs

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    # Required of the class, and never called.
    close = set_attr = env_method = None
