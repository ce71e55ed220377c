"""Exported clones against native ones, over whole recorded episodes."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from clones.export.raw_logs import QUICK, clone_briefly, stir, with_tuned
from exported import ONLY, Session, blanked_chances, chances, coded, without_probabilities
from scipy.stats import chi2_contingency, chisquare
from scipy.stats.contingency import crosstab

import playalike
from playalike.clones.export import godot, plain, unity
from playalike.clones.export.exporting import seated
from playalike.clones.export.wiring import outcome_fields
from playalike.clones.operations import Kind
from playalike.core.spec import Choice
from playalike.io.codes import branch

CLOSE = 1e-4
DRAWS = 4000


def with_masks(plays, control):
    """Each row allows what was played, and some of the rest."""
    rng, (field,) = np.random.default_rng(0), [c for c in plays.spec.controls if c.name == control]
    legal = [
        [v for v in field.values if v == own or rng.random() < 0.5] for own in plays.table[f"act.{control}"]
    ]
    return replace(plays, table=plays.table.with_columns(pl.Series(f"legal.{control}", legal)))


def with_a_lean(plays):
    """One more control, with too many values to share a head, some of which clash with a way to move."""
    lean = 3 * plays.table["act.z"] + np.random.default_rng(0).uniform(-1, 1, len(plays))
    spec = replace(plays.spec, controls=(*plays.spec.controls, playalike.Number("lean", -4, 4)))
    return playalike.Plays(plays.table.with_columns(lean.alias("act.lean")), spec)


@cache
def recorded(game):
    if game == "rps":
        return playalike.play(
            "rps", ["prev_move_positive+slips", "opponent_transitions"], episodes=8, steps=150
        )
    plays = playalike.play(game, ["simulated:1", "simulated:2"], episodes=6, steps=240)
    return with_a_lean(with_masks(with_masks(plays, "x"), "dash")) if game == "dodgeball" else plays


@cache
def cloned(game, method):
    if method == "tuned":
        return with_tuned(cloned(game, "style"))
    timed = "move=none" if game == "boxing" else "z=0"
    settings = {"style": QUICK | {"width": 32}, "dpbm": {"epochs": 5, "last_round": True, "timed": timed}}
    clones = clone_briefly(recorded(game), settings.get(method, {}), method)
    if method == "style":
        stir(clones.model)
    return clones


class Stint:
    """The first seat of a game's first match, with what followed each decision."""

    def __init__(self, game):
        plays = recorded(game)
        match, self.spec = plays.filter(pl.col("episode") == plays.episodes[0]), plays.spec
        own, other = (match.filter(pl.col("seat") == seat) for seat in (0, 1))
        first = own.table.row(0, named=True)
        setup = {name: first[f"setup.{name}"] for name in self.spec.names("setup")}
        self.seat = playalike.Seat(first["player"], 0, setup)
        self.observations, self.actions, self.masks = own.array("obs"), own.array("act"), own.masks()
        self.afters, self.rewards, self.others = own.array("after"), own.rewards(), other.array("act")
        if self.masks is None:
            self.masks = np.ones((len(own), self.spec.mask_width), bool)
        self.steps = [slice(step, step + 1) for step in range(len(own))]

    def tell(self, agents, now):
        agents.outcome(ONLY, self.afters[now], self.rewards[now], self.others[now][:, None])
        news = np.column_stack([self.afters[now], self.rewards[now], self.others[now]])
        return coded(outcome_fields(self.spec), news)


CASES = [
    ("rps", "style"),
    ("rps", "graph"),
    ("dodgeball", "style"),
    ("dodgeball", "tuned"),
    ("dodgeball", "dpbm"),
    ("dodgeball", "graph"),
    ("boxing", "dpbm"),
    ("boxing", "graph"),
]


def followed(session, stint, agents, between):
    """At some steps, the inputs and the outputs. The other steps are for the session `between`."""
    spec = stint.spec
    given = {name: np.full_like(zeros, np.nan) for name, zeros in session.zeros().items()}
    given["memory"] = session.zeros().get("memory")
    for now in stint.steps:
        given |= {"observation": coded(spec.observations, stint.observations[now]), "legal": stint.masks[now]}
        out = (session if is_compared(agents, now) else between)(**given)
        if is_compared(agents, now):
            yield now, given, out
        agents.watch(ONLY, stint.observations[now], stint.actions[now])
        given = {"memory": out.get("next_memory"), "last_action": coded(spec.controls, stint.actions[now])}
        given["outcome"] = stint.tell(agents, now)


def is_compared(agents, now):
    """With several heads, probabilities take many draws."""
    return len(agents.model.code.heads) == 1 or now.start % 15 == 0


def test_the_cases_cover_every_operation_and_way_of_drawing():
    models = [cloned(*case).model for case in CASES]
    assert {one.kind for model in models for one in model.features.operations} == set(Kind)
    assert any(len(model.code.heads) > 1 and len(model.code.clashes) for model in models)


@pytest.mark.parametrize(("game", "method"), CASES)
def test_probabilities_agree_over_a_whole_episode(game, method, tmp_path):
    clones, stint, path = cloned(game, method), Stint(game), tmp_path / "clone.onnx"
    playalike.export(clones, path, player=stint.seat.player, setup=stint.seat.setup)
    agents, ours = clones[stint.seat.player].policy.agents([stint.seat]), []
    between = without_probabilities(plain.wired(seated(clones.tuned or clones.model, stint.seat)))
    for now, _, out in followed(Session(path), stint, agents, between):
        ours.append(chances(agents, stint.observations[now], stint.masks[now]))
        assert np.abs(out["probabilities"] - ours[-1]).max() < CLOSE
    assert np.std(ours, axis=0).max() > 0.02


@pytest.mark.parametrize(("game", "method"), [("boxing", "dpbm"), ("dodgeball", "style")])
def test_whole_actions_are_drawn_as_often_as_natively(game, method):
    stint = Stint(game)
    clone = seated(cloned(game, method).model, stint.seat)
    session, drawn = without_probabilities(plain.wired(clone)), []
    for now, given, _ in followed(session, stint, clone.agents, session):
        if now.start in (45, 90):
            theirs = session(**{name: np.repeat(given[name], DRAWS, axis=0) for name in session.inputs})
            drawn.append(coded(stint.spec.controls, native_draws(clone.agents, stint, now.start)))
            assert same_frequencies(theirs["action"], drawn[-1])
    assert not same_frequencies(*drawn)


def native_draws(agents, stint, step):
    rng = np.random.default_rng(step)
    features = np.repeat(agents.look(ONLY, stint.observations[step : step + 1])[0], DRAWS, axis=0)
    masks, seats = np.repeat(stint.masks[step : step + 1], DRAWS, axis=0), np.zeros(DRAWS, int)
    last = np.repeat(stint.actions[step - 1 : step], DRAWS, axis=0)
    return agents.distribution(seats, features, masks).draw(last, rng)


def same_frequencies(first, second):
    """By a test of homogeneity, with rare actions pooled. A number counts by its third of the draws."""
    drawn = np.vstack([first, second])
    for column in drawn.T:
        if len(np.unique(column)) > 20:
            column[:] = np.digitize(column, np.quantile(column, [1 / 3, 2 / 3]) + 1e-3)
    kinds = np.unique(drawn, axis=0, return_inverse=True)[1].ravel()
    kinds = np.where(np.bincount(kinds)[kinds] < 12, -1, kinds)
    return chi2_contingency(crosstab(np.arange(len(kinds)) < len(first), kinds).count).pvalue > 0.001


@pytest.mark.parametrize("has_outcomes", [False, True])
@pytest.mark.parametrize(("game", "method"), [("rps", "style"), ("dodgeball", "tuned"), ("boxing", "dpbm")])
def test_in_unity_a_clone_remembers_its_own_draws_and_obeys_masks(game, method, has_outcomes):
    clones, stint = cloned(game, method), Stint(game)
    clone = replace(seated(clones.tuned or clones.model, stint.seat), has_outcomes=has_outcomes)
    session, agents, spec = Session(unity.wired(clone, with_probabilities=True)), clone.agents, stint.spec
    memory, news = session.zeros()["recurrent_in"], np.full((1, len(outcome_fields(spec))), np.nan)
    for now in stint.steps:
        seen = np.hstack([coded(spec.observations, stint.observations[now]), *[news] * has_outcomes])
        seen = np.nan_to_num(seen, nan=np.finfo(np.float32).min)
        out = session(obs_0=seen, action_masks=stint.masks[now], recurrent_in=memory)
        if is_compared(agents, now):
            ours = chances(agents, stint.observations[now], stint.masks[now])
            assert np.abs(out["probabilities"] - ours).max() < CLOSE
        starts = [part.start for part in spec.mask_slices.values()]
        for kind in ("discrete_actions", "deterministic_discrete_actions"):
            assert stint.masks[now][0, starts + out[kind][0]].all()
        choices, numbers = iter(out["discrete_actions"][0]), iter(out.get("continuous_actions", [[]])[0])
        action = [next(choices if isinstance(control, Choice) else numbers) for control in spec.controls]
        agents.watch(ONLY, stint.observations[now], np.array([action], np.float32))
        memory, news = out["recurrent_out"], stint.tell(agents, now) if has_outcomes else None


@pytest.mark.parametrize("method", ["style", "dpbm", "graph"])
def test_in_godot_a_clone_plays_with_its_history_blanked(method):
    clones, stint = cloned("dodgeball", method), Stint("dodgeball")
    clone = replace(seated(clones.model, stint.seat), has_memory=False)
    session, spec = Session(godot.wired(clone, with_probabilities=True)), stint.spec
    some = stint.observations[::60]
    out = session(obs=coded(spec.observations, some), state_ins=np.ones(len(some)))
    ours = np.vstack([blanked_chances(clone.agents, one[None]) for one in some])
    assert np.abs(out["probabilities"] - ours).max() < CLOSE

    seen = np.repeat(coded(spec.observations, some[1:2]), 1000, axis=0)
    drawn = Session(godot.wired(clone))(obs=seen, state_ins=np.ones(len(seen)))["output"]
    counts = np.bincount(drawn[:, :3].argmax(axis=1), minlength=3)[branch(spec.controls[0])]
    assert chisquare(counts, ours[1, :3] * len(drawn)).pvalue > 0.001
