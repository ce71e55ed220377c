"""One of our games as a PettingZoo environment."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from playalike.core.arrays import Floats
from playalike.core.errors import InputError, unknown
from playalike.core.game import Game
from playalike.core.spec import Choice, Field, Values
from playalike.shapes import Picture
from playalike.sim.match import full_setup

ByAgent = dict[str, Any]


class GameEnv(ParallelEnv):  # type: ignore[misc]
    """An observation is the game's in the array form, then the last step's `after` values. Unknown is 0."""

    def __init__(
        self,
        game: Game,
        setup: Values,
        steps: int | None,
        render_mode: str | None,
        paint: Callable[[Picture], Any],
    ) -> None:
        rate = 1 / game.tick_seconds if game.tick_seconds else 2
        self.metadata = {
            "name": f"{game.name}_v{game.version}",
            "render_modes": ["rgb_array"],
            "render_fps": rate,
        }
        if render_mode not in (None, "rgb_array"):
            raise unknown("render mode", render_mode, ["rgb_array"])
        full_setup(game, setup)
        self._game, self._setup, self._paint, self._random = game, setup, paint, np.random.default_rng()
        self.render_mode, self.max_cycles = render_mode, steps or game.length
        self.possible_agents = [f"player_{seat}" for seat in game.spec.seats]
        self.agents: list[str] = []
        fields = (*game.spec.observations, *game.spec.afters)
        self.observation_names = [field.name for field in fields]
        ends = np.array([_ends(field) for field in fields], np.float32).reshape(-1, 2)
        self._low, self._high = ends[:, 0].clip(max=0), ends[:, 1].clip(min=0)
        self.observation_spaces = {agent: spaces.Box(self._low, self._high) for agent in self.possible_agents}
        self.action_spaces = {agent: _action_space(game.spec.controls) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> tuple[ByAgent, ByAgent]:
        """Whatever choices the set-up leaves open are drawn afresh."""
        spec = self._game.spec
        self._random = self._random if seed is None else np.random.default_rng(seed)
        drawn = {
            c.name: c.values[self._random.integers(len(c.values))]
            for c in spec.setups
            if isinstance(c, Choice)
        }
        setup = full_setup(self._game, drawn | dict(self._setup))
        self._state, self._steps = self._game.start([setup], self._random.integers(2**31, size=1)), 0
        self.agents = self.possible_agents.copy()
        return self._views(np.zeros((len(spec.seats), len(spec.afters)), np.float32))

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """An agent that is left out gives no input. One that is not to move is ignored."""
        if not self.agents:
            raise InputError("No match is under way. Call reset first.")
        codes = np.full((1, len(self.agents), len(self._game.spec.controls)), np.nan, np.float32)
        for agent, action in actions.items():
            if agent not in self.agents:
                raise unknown("agent", agent, self.agents)
            codes[0, self.agents.index(agent)] = self._codes(agent, action)
        outcome = self._game.step(self._state, codes)
        self._steps += 1
        is_over = not self._game.to_move(self._state).any()
        is_stopped = not is_over and self._steps >= self.max_cycles
        (observations, infos), agents = self._views(outcome.afters[0]), self.agents
        self.agents = [] if is_over or is_stopped else agents
        rewards = dict(zip(agents, outcome.rewards[0].tolist(), strict=True))
        return observations, rewards, dict.fromkeys(agents, is_over), dict.fromkeys(agents, is_stopped), infos

    def render(self) -> Any:
        return np.asarray(self._paint(self._game.picture(self._state[0]))) if self.render_mode else None

    def _codes(self, agent: str, action: Any) -> Floats:
        controls = self._game.spec.controls
        try:
            parts = [action[c.name] for c in controls] if isinstance(action, Mapping) else [action]
            codes = np.concatenate([np.ravel(part) for part in parts]).astype(np.float32)
            pairs = zip(controls, codes, strict=True)
            if all(code in range(len(c.values)) for c, code in pairs if isinstance(c, Choice)):
                return codes
        except (KeyError, TypeError, ValueError):
            pass
        raise InputError(f"The action of {agent}, {action!r}, is not in {self.action_space(agent)}.")

    def _views(self, afters: Floats) -> tuple[ByAgent, ByAgent]:
        game, state = self._game, self._state
        seen = np.nan_to_num(np.hstack([game.observe(state)[0], afters])).clip(self._low, self._high)
        infos, masks = [{"to_move": moves} for moves in game.to_move(state)[0].tolist()], game.legal(state)
        for info, mask in zip(infos, [] if masks is None else masks[0].astype(np.int8), strict=False):
            parts = tuple(mask[part] for part in game.spec.mask_slices.values())
            if len(parts) == len(game.spec.controls):
                info["action_mask"] = parts[0] if len(parts) == 1 else parts
            else:
                # With numbers among the controls the space is a Dict, whose mask has None for each of those.
                by_name = dict(zip(game.spec.mask_slices, parts, strict=True))
                info["action_mask"] = {name: by_name.get(name) for name in game.spec.names("act")}
        agents = self.possible_agents
        return dict(zip(agents, seen.astype(np.float32), strict=True)), dict(zip(agents, infos, strict=True))


def _ends(field: Field) -> tuple[float, float]:
    return (0, len(field.values) - 1) if isinstance(field, Choice) else (field.low, field.high)


def _action_space(controls: tuple[Field, ...]) -> Any:
    sizes = [len(control.values) for control in controls if isinstance(control, Choice)]
    if len(sizes) == len(controls):
        return spaces.Discrete(sizes[0]) if len(sizes) == 1 else spaces.MultiDiscrete(sizes)
    return spaces.Dict(
        [
            (
                c.name,
                spaces.Discrete(len(c.values)) if isinstance(c, Choice) else spaces.Box(c.low, c.high, (1,)),
            )
            for c in controls
        ]
    )
