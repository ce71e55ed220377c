"""Run by peer.py in `imitation`'s own environment, as EXAMPLES WEIGHTS SEED. Trains, and saves the layers."""

import sys
import tempfile

import numpy as np
import torch
from gymnasium.spaces import Box, MultiDiscrete
from imitation.algorithms.bc import BC
from imitation.util import logger
from stable_baselines3.common.policies import ActorCriticPolicy

LAYERS, EPOCHS, BATCH = [128, 128], 15, 32


class Batches:
    """Shuffled for each epoch, as its own data loader does in several times as long."""

    def __init__(self, features: np.ndarray, actions: np.ndarray) -> None:
        self._features, self._actions = torch.as_tensor(features), torch.as_tensor(actions)

    def __iter__(self):
        order = torch.randperm(len(self._actions))
        for rows in order[: len(order) // BATCH * BATCH].split(BATCH):
            yield {"obs": self._features[rows], "acts": self._actions[rows]}


examples, weights, seed = np.load(sys.argv[1]), sys.argv[2], int(sys.argv[3])
torch.set_num_threads(1)
torch.manual_seed(seed)
torch.distributions.Distribution.set_default_validate_args(False)
features = examples["features"]
inputs, outputs = Box(-np.inf, np.inf, features.shape[1:]), MultiDiscrete(examples["sizes"])
policy = ActorCriticPolicy(inputs, outputs, lambda _: 0.0, net_arch={"pi": LAYERS, "vf": []})
with tempfile.TemporaryDirectory() as logs:
    BC(
        observation_space=inputs,
        action_space=outputs,
        policy=policy,
        demonstrations=Batches(features, examples["actions"]),
        batch_size=BATCH,
        rng=np.random.default_rng(seed),
        device="cpu",
        custom_logger=logger.configure(logs, []),
    ).train(n_epochs=EPOCHS, progress_bar=False)

# Its own answers for some rows go along, for the copy in NumPy to be checked against.
with torch.no_grad():
    rows = slice(None, None, len(features) // 100)
    _, check, _ = policy.evaluate_actions(*map(torch.as_tensor, (features[rows], examples["actions"][rows])))
    layers = *policy.mlp_extractor.policy_net[::2], policy.action_net
    arrays = [array.numpy() for layer in layers for array in (layer.weight.T, layer.bias)]
np.savez(weights, *arrays, rows=np.arange(len(features))[rows], log_likelihoods=check.numpy())
