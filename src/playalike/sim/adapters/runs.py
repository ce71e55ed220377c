"""The three kinds of environment: Gymnasium's, and PettingZoo's parallel and turn by turn."""

from typing import Any

from playalike.sim.adapters.foreign import USUAL_LENGTH, Episode, SeatInput


def run_of(env: Any) -> Episode:
    if hasattr(env, "agent_iter"):
        return _TurnByTurn(env)
    return _Parallel(env) if hasattr(env, "possible_agents") else _Single(env)


class _Single(Episode):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.observation_spaces, self.action_spaces = [env.observation_space], [env.action_space]
        self.length = getattr(getattr(env, "spec", None), "max_episode_steps", None) or USUAL_LENGTH

    def reset(self, seed: int) -> dict[int, SeatInput]:
        return {0: SeatInput(*self.env.reset(seed=seed))}

    def step(self, actions: dict[int, Any]) -> tuple[dict[int, SeatInput], dict[int, float]]:
        observation, reward, terminated, truncated, info = self.env.step(actions[0])
        return {} if terminated or truncated else {0: SeatInput(observation, info)}, {0: float(reward)}


class _Several(Episode):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._agents = list(env.possible_agents)
        self._seats = {agent: seat for seat, agent in enumerate(self._agents)}
        self.observation_spaces = [env.observation_space(agent) for agent in self._agents]
        self.action_spaces = [env.action_space(agent) for agent in self._agents]
        self.length = getattr(getattr(env, "unwrapped", env), "max_cycles", None) or USUAL_LENGTH

    def _by_seat(self, rewards: dict[Any, Any]) -> dict[int, float]:
        return {
            self._seats[agent]: float(reward) for agent, reward in rewards.items() if agent in self._seats
        }


class _Parallel(_Several):
    def reset(self, seed: int) -> dict[int, SeatInput]:
        return self._views(*self.env.reset(seed=seed))

    def step(self, actions: dict[int, Any]) -> tuple[dict[int, SeatInput], dict[int, float]]:
        observations, rewards, terminated, truncated, infos = self.env.step(
            {self._agents[seat]: action for seat, action in actions.items()}
        )
        left = {a: seen for a, seen in observations.items() if not (terminated.get(a) or truncated.get(a))}
        return self._views(left, infos), self._by_seat(rewards)

    def _views(self, observations: dict[Any, Any], infos: dict[Any, Any]) -> dict[int, SeatInput]:
        present = (agent for agent in self.env.agents if agent in observations)
        return {self._seats[agent]: SeatInput(observations[agent], infos.get(agent)) for agent in present}


class _TurnByTurn(_Several):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.length *= len(self._agents)

    def reset(self, seed: int) -> dict[int, SeatInput]:
        self.env.reset(seed=seed)
        return self._views()

    def step(self, actions: dict[int, Any]) -> tuple[dict[int, SeatInput], dict[int, float]]:
        (action,) = actions.values()
        self.env.step(action)
        rewards = self._by_seat(self.env.rewards)
        return self._views(), rewards

    def _views(self) -> dict[int, SeatInput]:
        """An agent that is done still has a turn, in which it must do nothing."""
        while self.env.agents:
            observation, _, terminated, truncated, info = self.env.last()
            if not (terminated or truncated):
                return {self._seats[self.env.agent_selection]: SeatInput(observation, info)}
            self.env.step(None)
        return {}
