"""The promises that every game makes, as a test to run on your own: `check_game(MyGame())`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Records
from playalike.core.controller import PAD_BUTTONS
from playalike.core.event_log import KIND
from playalike.core.game import NO_CAUSE, NO_SEAT, Game
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Role, Spec
from playalike.shapes import Group, Shape
from playalike.sim.match import Match, play
from playalike.sim.playthrough import Playthrough, RandomPolicy, RecordedStep, same
from playalike.sim.registry import find_game
from playalike.sim.replay import replay

__all__ = ["ConformanceError", "check_game"]

# A rule looks at a playthrough, and yields whatever it finds wrong.
Rule = Callable[[Playthrough], Iterator[str]]
STEPS_FOR_BOTS = 100


class ConformanceError(AssertionError):
    """A game breaks `rule`."""

    def __init__(self, game: Game, rule: str, finding: str) -> None:
        super().__init__(f'{game.name} breaks the rule "{rule}": {finding}.')
        self.rule = rule


def check_game(game: Game | str, *, matches: int = 8, steps: int = 300, seed: int = 0) -> None:
    """Play at random for up to `steps` steps, and raise `ConformanceError` at the first broken rule."""
    game = find_game(game)
    with _holding(game, "arrays have the stated shapes"):
        run = Playthrough(game, matches, min(steps, game.length), seed)
    for name, rule in _RULES.items():
        with _holding(game, name):
            finding = next(rule(run), None)
        if finding is not None:
            raise ConformanceError(game, name, finding)


@contextmanager
def _holding(game: Game, rule: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ConformanceError(game, rule, f"{type(error).__name__}: {str(error).rstrip('.')}") from error


def _looking_changes_nothing(run: Playthrough) -> Iterator[str]:
    for frame in run.frames:
        for look in (run.game.to_move, run.game.observe, run.game.legal):
            state = frame.before.copy()
            look(state)
            if not same(state, frame.before):
                yield f"{look.__name__} changed the state at step {frame.step}"


def _outside(spec: Spec, role: Role, codes: Floats) -> Iterator[str]:
    for field, values in zip(spec.fields(role), codes.T, strict=True):
        values = values[~np.isnan(values)]
        low, high = (0, len(field.values) - 1) if isinstance(field, Choice) else (field.low, field.high)
        wrong = (values < np.float32(low)) | (values > np.float32(high))
        if isinstance(field, Choice) or field.whole:
            wrong |= values != values.round()
        if wrong.any():
            yield f"{role}.{field.name} was {values[wrong][0]:g}, and goes from {low} to {high}"


def _values_fit(run: Playthrough) -> Iterator[str]:
    spec, frames = run.game.spec, run.frames
    yield from _outside(spec, "obs", np.concatenate([frame.observations[frame.moving] for frame in frames]))
    yield from _outside(spec, "after", np.concatenate([row for f in frames for row in f.outcome.afters]))
    if not all(np.isfinite(frame.outcome.rewards).all() for frame in frames):
        yield "a reward was not a finite number"
    if run.game.idle is not None and np.isnan(spec.encode("act", run.game.idle)).any():
        yield f"the idle action {run.game.idle} does not give every control one of its values"


def _masks_allow_something(run: Playthrough) -> Iterator[str]:
    for frame in run.frames:
        for control, part in run.game.spec.mask_slices.items():
            if frame.masks is not None and not frame.masks[frame.moving][:, part].any(axis=1).all():
                yield f'a seat was to move at step {frame.step} with no legal value of "{control}"'


def _differs(game: Game, frame: RecordedStep, state: Records, actions: Floats | None = None) -> bool:
    """Whether a step from this state, with the frame's actions or these, goes otherwise than the frame."""
    played = frame.actions if actions is None else actions
    return not frame.equals(RecordedStep.of(game, frame.step, state, lambda *_: played))


def _matches_repeat(run: Playthrough) -> Iterator[str]:
    state = run.game.start(run.setups, run.seeds)
    for frame in run.frames:
        if _differs(run.game, frame, state):
            yield f"step {frame.step} went another way"


def _copies_continue(run: Playthrough) -> Iterator[str]:
    if run.frames[0].before.dtype.hasobject:
        yield "the state holds Python objects, which its copies would share"
    # Backwards, so that anything the game keeps outside the state is out of date.
    for frame in reversed(run.frames):
        if _differs(run.game, frame, frame.before.copy()):
            yield f"a copy made at step {frame.step} went another way"


def _matches_are_independent(run: Playthrough) -> Iterator[str]:
    index = len(run.seeds) - 1
    state = run.game.start(run.setups[index:], run.seeds[index:])
    for frame in run.frames:
        if _differs(run.game, frame.only(index), state):
            yield f"played alone, a match went another way at step {frame.step}"


def _ended_matches_stay(run: Playthrough) -> Iterator[str]:
    for frame in run.frames:
        over = np.flatnonzero(~frame.moving.any(axis=1))
        if not same(frame.before[over], frame.after[over]):
            yield f"its state changed at step {frame.step}"
        if frame.outcome.rewards[over].any() or np.isin(frame.outcome.events["match"], over).any():
            yield f"it had a reward or an event at step {frame.step}"


def _waiting_seats_are_ignored(run: Playthrough) -> Iterator[str]:
    for frame in run.frames:
        meddling = np.where(frame.moving[..., None], frame.actions, run.random_actions(~frame.moving, None))
        if not frame.moving.all() and _differs(run.game, frame, frame.before.copy(), meddling):
            yield f"the action of such a seat mattered at step {frame.step}"


def _silence_is_handled(run: Playthrough) -> Iterator[str]:
    def half_silent(moving: Bools, masks: Bools | None) -> Floats:
        silent = run.random.random((*moving.shape, 1)) < 0.5
        return np.where(silent, np.float32(np.nan), run.random_actions(moving, masks))

    yield from _values_fit(Playthrough(run.game, len(run.seeds), len(run.frames), 1, half_silent))


def _events_are_in_order(run: Playthrough) -> Iterator[str]:
    events = np.concatenate([frame.outcome.events for frame in run.frames])
    if not np.isin(events["match"], range(len(run.seeds))).all():
        yield "an event names a match that is not in the state"
    if not np.isin(events["kind"], range(len(run.game.event_kinds))).all():
        yield "an event's kind is not in event_kinds"
    yield from (
        f'the kind "{kind}" is not one word' for kind in run.game.event_kinds if not re.fullmatch(KIND, kind)
    )
    if not np.isin(events["seat"], (NO_SEAT, *run.game.spec.seats)).all():
        yield "an event's seat is neither one of the game's nor NO_SEAT"
    if ((events["cause"] < NO_CAUSE) | (events["cause"] >= events["id"])).any():
        yield "an event's cause is not an earlier id"
    for match in range(len(run.seeds)):
        ids = events["id"][events["match"] == match]
        if (ids != np.arange(len(ids))).any():
            yield f"a match's ids start {ids[:5].tolist()}, and must count up from 0 with no gaps"


def _pictures_are_plain(run: Playthrough) -> Iterator[str]:
    for frame in run.frames[:: max(len(run.frames) // 10, 1)] + run.frames[-1:]:
        state = frame.after.copy()
        for picture in map(run.game.picture, state):
            if not (picture.width > 0 and picture.height > 0):
                yield f"a picture at step {frame.step} has no area"
            keys = [part.key for part in picture.shapes if isinstance(part, Group)]
            if len(set(keys)) < len(keys):
                yield f"two groups at step {frame.step} share a key"
            for shape in picture.flat():
                if not isinstance(shape, Shape):
                    yield f"{shape!r} is not a shape"
                elif not all(np.isfinite(x).all() for x in vars(shape).values() if not isinstance(x, str)):
                    yield f"{shape} has no place or no size"
        if not same(state, frame.after):
            yield "drawing changed the state"


def _played_by(run: Playthrough, player: Player) -> Plays:
    players, length = [player] * len(run.game.spec.seats), min(len(run.frames), STEPS_FOR_BOTS)
    starts = enumerate(zip(run.setups, run.seeds.tolist(), strict=True))
    return play(run.game, [Match(str(index), players, *start, length) for index, start in starts])


def _bots_play_legally(run: Playthrough) -> Iterator[str]:
    spec = run.game.spec
    bots, population = dict(run.game.bots()), run.game.population()
    for name, bot in (bots | ({"simulated": Player("simulated", population)} if population else {})).items():
        plays = _played_by(run, bot)
        actions, masks = plays.array("act"), plays.masks()
        if np.isnan(actions).any():
            yield f'"{name}" left a control unset'
        yield from (f'for "{name}", {finding}' for finding in _outside(spec, "act", actions))
        for control, part in spec.mask_slices.items():
            chosen = actions[:, spec.names("act").index(control)].astype(int)
            if masks is not None and not masks[np.arange(len(plays)), part.start + chosen].all():
                yield f'"{name}" chose a value of "{control}" that was not legal'


def _inputs_replay(run: Playthrough) -> Iterator[str]:
    spec = run.game.spec
    played = _played_by(run, Player("random", RandomPolicy(spec)))
    inputs = played.table.drop(*spec.columns("obs"), *spec.columns("after"), "reward")
    again = replay(run.game, Plays(inputs, replace(spec, observations=(), afters=())))
    for column in played.table.columns:
        if not played.table[column].equals(again.table[column]):
            yield f"{column} came out differently"


def _controller_fits(run: Playthrough) -> Iterator[str]:
    game = run.game
    if (controller := game.controller) is None:
        return
    for binding in controller.bindings:
        if np.isnan(game.spec.encode("act", {binding.control: binding.value})).all():
            yield f'"{binding.label}" sets no control to one of its values'
        if binding.pad not in (None, *PAD_BUTTONS):
            yield f'"{binding.pad}" is not a button of the gamepad'
    labels = [binding.label for binding in controller.bindings]
    for names in (labels, [key for binding in controller.bindings for key in binding.keys]):
        yield from (f'two bindings have "{name}"' for name in names if names.count(name) > 1)
    for lesson in controller.lessons:
        named = [*lesson.bindings, *lesson.if_disabled]
        yield from (f'no binding has the label "{name}"' for name in named if name not in labels)
    kinds = [*controller.sounds, *(lesson.event for lesson in controller.lessons if lesson.event)]
    yield from (f'"{kind}" is not in event_kinds' for kind in kinds if kind not in game.event_kinds)


_RULES: dict[str, Rule] = {
    "looking changes nothing": _looking_changes_nothing,
    "values are within the spec": _values_fit,
    "masks allow something": _masks_allow_something,
    "the same seed and inputs give the same match": _matches_repeat,
    "a copied state continues as the original does": _copies_continue,
    "matches in a batch are independent": _matches_are_independent,
    "a match that is over stays as it is": _ended_matches_stay,
    "seats that are not to move are ignored": _waiting_seats_are_ignored,
    "NaN means that no input came": _silence_is_handled,
    "events count up and follow their causes": _events_are_in_order,
    "the picture is plain shapes": _pictures_are_plain,
    "stock bots play legally": _bots_play_legally,
    "a log of inputs replays to the same observations": _inputs_replay,
    "the controller fits the game": _controller_fits,
}
