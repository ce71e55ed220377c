"""Every limit: its amount, and what it needs of a game. They apply in this order, from the agent outwards."""

from collections.abc import Callable
from dataclasses import dataclass

from playalike.bots.limits import moods, perception, reaction
from playalike.bots.limits.body import Body
from playalike.bots.limits.learning import MistakeAvoidance, OpponentAdaptation, StuckRecovery
from playalike.bots.limits.motor import USUAL_SHARE, AimNoise, InputSlips, RateLimit
from playalike.bots.limits.social import NormFollowing, Reciprocity
from playalike.core.agent import Agents
from playalike.core.arrays import Floats
from playalike.core.errors import InputError, listing

HABITS, VARIETY = "habits", "variety"
Make = Callable[[Agents, Body, Floats, int], Agents]


@dataclass(frozen=True)
class Limit:
    name: str
    meaning: str
    """What the amount measures."""
    usual: float
    most: float
    span: tuple[float, float]
    """What a search tries: from an amount that changes next to nothing, to a strong one."""
    needs: tuple[str, ...]
    make: Make | None = None
    """None for the limits that `LimitedPolicy` applies itself."""

    def lacking(self, body: Body) -> list[str]:
        return [need for need in self.needs if not _NEEDS[need](body)]

    def check(self, body: Body) -> None:
        if lacking := self.lacking(body):
            raise InputError(
                f'"+{self.name}" needs {listing(lacking)}, which {body.game.name} lacks. '
                f"`playalike limits {body.game.name}` lists the limits that fit it."
            )

    def amount(self, given: str | float | None) -> float:
        try:
            amount = self.usual if given is None else float(given)
        except (ValueError, TypeError):
            amount = -1
        if not 0 <= amount <= self.most:
            raise InputError(
                f'"+{self.name}" takes {self.meaning}, from 0 to {self.most:g}, '
                f'as in +{self.name}={self.usual:g}; not "{given}".'
            )
        return amount


def _count_placed(body: Body) -> int:
    return sum(thing.place is not None for thing in body.senses.things)


def _has_a_norm(body: Body) -> bool:
    senses = body.senses
    has_friends = any(thing.side == "friend" and thing.place for thing in senses.things)
    aims = senses.place and (senses.facing or len(senses.aim) == 2)
    return bool(body.game.norms or (has_friends and aims and senses.attacks))


CLOCK, KEYS, RIVAL, PLACE = "a clock", "a choice control", "the other seats' actions", "the player's place"
REST, FACING, THINGS, SIGHTS = "a way to do nothing", "a facing", "things to watch", "things with places"
CROWD, SOUNDS, AIM, MOVES = "several things with places", "sounds", "an aim", "inputs that move"
FROLICS, FAVOURS = "inputs that are just for fun", "favours or attacks"
NORMS, IDLE = "norms, or friends in the line of fire", "an idle action"
LAPSE = "a choice control, or an idle action"
_NEEDS: dict[str, Callable[[Body], object]] = {
    CLOCK: lambda body: body.is_timed,
    KEYS: lambda body: body.choices,
    RIVAL: lambda body: body.spec.other_seats,
    PLACE: lambda body: body.senses.place,
    IDLE: lambda body: body.game.idle,
    REST: lambda body: body.senses.passes or (body.is_timed and body.game.idle),
    FACING: lambda body: body.senses.facing,
    THINGS: lambda body: body.senses.things,
    SIGHTS: _count_placed,
    CROWD: lambda body: _count_placed(body) > 1,
    SOUNDS: lambda body: body.senses.sounds,
    AIM: lambda body: body.senses.aim,
    MOVES: lambda body: body.senses.moves,
    FROLICS: lambda body: body.senses.frolics,
    FAVOURS: lambda body: body.senses.favours or body.senses.attacks,
    LAPSE: lambda body: body.choices or (body.is_timed and body.game.idle),
    NORMS: _has_a_norm,
}


def _add_slips(agents: Agents, body: Body, shares: Floats, seed: int) -> Agents:
    return InputSlips(agents, body.spec, body.game.tick_seconds, body.game.idle, shares, seed)


def _add_reaction(agents: Agents, body: Body, seconds: Floats, seed: int) -> Agents:
    return reaction.ReactionDelay(agents, body.spec, body.step, seconds, seed)


LIMITS = {
    limit.name: limit
    for limit in (
        Limit(
            "adapt",
            "the share of clear chances on which it exploits an opponent",
            0.7,
            1,
            (0, 1),
            (KEYS, RIVAL),
            OpponentAdaptation,
        ),
        Limit(
            "wary",
            "the share of chances on which it avoids what hurt it",
            0.7,
            1,
            (0, 1),
            (KEYS,),
            MistakeAvoidance,
        ),
        Limit(
            "unstuck",
            "the seconds until it gives up a blocked way",
            1.5,
            600,
            (10, 0.3),
            (PLACE, MOVES),
            StuckRecovery,
        ),
        Limit(
            "favours",
            "the share of favours that it returns",
            0.5,
            1,
            (0, 0.9),
            (FAVOURS, RIVAL),
            Reciprocity,
        ),
        Limit(HABITS, "how far it leans to the clones", 0.5, 1, (0, 1), ()),
        Limit(
            "tilt",
            "the share of its decisions that are rash after a setback",
            0.5,
            1,
            (0, 1),
            (KEYS,),
            moods.Tilt,
        ),
        Limit(
            "playful",
            "the share of the time that it fools about",
            0.03,
            1,
            (0, 0.2),
            (FROLICS,),
            moods.Playfulness,
        ),
        Limit("idle", "the share of the time that it pauses", 0.1, 1, (0, 0.7), (REST,), moods.Pauses),
        Limit(
            "tired",
            "the share of the time lost to lapses after ten minutes",
            0.1,
            1,
            (0, 0.6),
            (LAPSE,),
            moods.Fatigue,
        ),
        Limit("norms", "the share of unseemly acts that it refuses", 1, 1, (0, 1), (NORMS,), NormFollowing),
        Limit("rate", "presses a second", 6, 100, (20, 1.5), (CLOCK, KEYS, IDLE), RateLimit),
        Limit("aim", "a share of the aim's range", 0.03, 1, (0, 0.2), (AIM,), AimNoise),
        Limit("slips", "the share of its inputs that it fumbles", USUAL_SHARE, 1, (0, 0.25), (), _add_slips),
        Limit(perception.VIEW, "an angle in degrees", 120, 360, (360, 60), (PLACE, FACING, SIGHTS)),
        Limit(perception.ATTENTION, "how many things it keeps track of", 2, 100, (8, 0.3), (THINGS,)),
        Limit(
            perception.CROWD,
            "the chance of mistaking a thing for each other one",
            0.03,
            1,
            (0, 0.2),
            (CROWD,),
        ),
        Limit(perception.HEARING, "a share of a sound's range", 0.1, 1, (0, 0.4), (SOUNDS,)),
        Limit(
            perception.MEMORY, "the seconds that it recalls what is out of sight", 5, 3600, (60, 1), (THINGS,)
        ),
        Limit(
            "reaction",
            "a time in seconds",
            reaction.USUAL_SECONDS,
            reaction.LONGEST_SECONDS,
            (0, 0.6),
            (CLOCK,),
            _add_reaction,
        ),
        Limit(VARIETY, "a spread from seat to seat", 0.3, 2, (0, 0.8), ()),
    )
}
