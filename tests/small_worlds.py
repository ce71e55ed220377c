"""Logs of small games whose rules are known, and worlds learnt from them."""

from dataclasses import replace

import numpy as np
import polars as pl
from tiny_game import TicTacToe

import playalike
from playalike.clones.cloning import make_dataset
from playalike.core.schema.geometry import Geometry
from playalike.tuning.worlds.learnt import learn_world
from playalike.tuning.worlds.world import Scenario


def record(game, episodes=40, steps=100, seed=0):
    """`game(rng)` yields for each step a row, or a row for each seat that moves."""
    rng, rows = np.random.default_rng(seed), []
    for episode in range(episodes):
        for step, moment in zip(range(steps), game(rng), strict=False):
            for seat, row in enumerate(moment if isinstance(moment, list) else [moment]):
                keys = {"episode": f"e{episode:04}", "step": step, "seat": seat, "kind": "simulated"}
                rows.append({**keys, "player": f"p{seat}", **row})
    return playalike.read(pl.DataFrame(rows, infer_schema_length=None))


def noughts(episodes):
    game = TicTacToe()
    players = [playalike.Player(name, game.bots()["random"].policy, "simulated") for name in ("ana", "bo")]
    return playalike.play(game, players, episodes=episodes)


def dataset_of(plays, **geometry):
    dataset = make_dataset(plays, (plays.table["kind"] != "bot").to_numpy())
    spec = replace(plays.spec, geometry=Geometry(**geometry))
    return replace(dataset, code=replace(dataset.code, spec=spec))


def learn(plays, **geometry):
    return learn_world(dataset_of(plays, **geometry), 0)


def by_chance(spec):
    """Players who take any value of each choice that is allowed, and any number in its range."""

    def choose(turn, rng):
        actions = []
        for control in spec.controls:
            if isinstance(control, playalike.Number):
                actions.append(rng.uniform(control.low, control.high, turn.moving.shape))
                continue
            luck = 1 + rng.random((*turn.moving.shape, len(control.values)))
            allowed = 1 if turn.masks is None else turn.masks[:, :, spec.mask_slices[control.name]]
            actions.append((luck * allowed).argmax(axis=2))
        return np.stack(actions, axis=2)

    return choose


class Run:
    """Every recorded match, played again in a world. Arrays start with [steps, matches, seats]."""

    def __init__(self, world, choose=None, repeats=1):
        self.spec, rng = world.recorded.framing.code.spec, np.random.default_rng(1)
        matches = list(range(len(world.recorded.bounds) - 1)) * repeats
        episodes, steps = world.start([Scenario(each, (), ()) for each in matches], rng), []
        while turn := episodes.observe():
            chosen = (choose or by_chance(self.spec))(turn, rng)
            actions = np.where(turn.moving[:, :, None], chosen, np.nan).astype(np.float32)
            steps.append((turn, actions, episodes.step(actions)))
        turns, actions, feedback = zip(*steps, strict=True)
        self.moving = np.stack([turn.moving for turn in turns])
        self.seen = np.stack([turn.observations for turn in turns])
        self.masks = None if turns[0].masks is None else np.stack([turn.masks for turn in turns])
        self.actions, self.others = np.stack(actions), np.stack([each.others for each in feedback])
        self.rewards = np.stack([each.outcome.rewards for each in feedback])
        self.doubts = np.stack([each.doubts for each in feedback])
        self.ended = np.stack([each.ended for each in feedback])

    def __getitem__(self, name):
        """An observation or a control, with the log's own values."""
        role = name.partition(".")[0]
        at = self.spec.columns(role).index(name)
        field, codes = self.spec.fields(role)[at], (self.seen if role == "obs" else self.actions)[..., at]
        if isinstance(field, playalike.Choice):
            return np.array(field.values)[np.nan_to_num(codes).astype(int)]
        return codes
