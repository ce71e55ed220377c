"""What the arrays are, by the names that libraries and their users give them."""

from collections.abc import Iterable

from playalike.io.names import fold_name

ACTIONS = ("actions", "action", "acts", "act", "acs")
OBSERVATIONS = ("obs", "observations", "observation", "obses", "states", "state")
NEXT_OBSERVATIONS = (*(f"next_{name}" for name in OBSERVATIONS), "obs_next", "obs2", "new_obs")
REWARDS = ("rewards", "reward", "rews", "rew")
LAST = ("is_last",)
ENDS = (
    *LAST,
    *("done", "dones", "terminal", "terminals", "terminated", "terminateds", "termination", "terminations"),
    *("truncated", "truncateds", "truncation", "truncations", "timeout", "timeouts", "is_terminal"),
)
NOT_ENDS = ("not_done", "not_dones", "nonterminal", "nonterminals", "not_terminal")
FIRST = ("is_first",)
STARTS = (*FIRST, "episode_starts", "episode_start")
EPISODES = ("episode", "episodes", "episode_id", "episode_ids", "episode_index", "episode_idx", "traj_id")
LENGTHS = ("lengths", "episode_lengths", "ep_lengths", "ep_lens", "traj_lengths", "traj_lens")
BOUNDS = ("indices", "episode_ends", "episode_starts")
"""The steps at which one episode gives way to the next."""
VALID = ("mask", "masks", "valid")
DISCOUNT = ("discount",)


def find(keys: Iterable[str], names: Iterable[str]) -> list[str]:
    """The keys that have any of these names, in the names' order."""
    keys = list(keys)
    return [key for name in names for key in keys if fold_name(key) == fold_name(name)]


def find_group(keys: Iterable[str], names: Iterable[str]) -> list[str]:
    """Those under the first of the names that is there, such as `obs`, or `obs.pos` and `obs.goal`."""
    heads = {key: fold_name(key.partition(".")[0]) for key in keys}
    groups = ([key for key, head in heads.items() if head == fold_name(name)] for name in names)
    return next(filter(None, groups), [])
