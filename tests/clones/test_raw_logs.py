"""Clones of small scripted games, learnt with default settings from the record as a game would log it."""

import json
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xla import briefly

import playalike


def clone_records(folder, records, **columns):
    (log := folder / "log.jsonl").write_text("\n".join(map(json.dumps, records)), "utf-8")
    playalike.clone(playalike.read(log, **columns), holdout=0, minutes=0).save(folder / "clones")
    return playalike.load(folder / "clones")


def clone_table(**columns):
    table = pl.DataFrame({name.replace("_", ".", 1): values for name, values in columns.items()})
    return playalike.clone(playalike.read(table), holdout=0, minutes=0)


def wrap(radians):
    return (radians + math.pi) % math.tau - math.pi


class Hunt:
    """The hunter walks ahead and turns to the nearest monster. The heading is a compass's, in radians."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.place, self.heading = self.rng.uniform(-500, 500, 2), self.rng.uniform(-3, 3)
        self.monsters, self.spawned, self.caught = {}, 0, 0

    def see(self):
        while not self.monsters or (len(self.monsters) < 5 and self.rng.random() < 0.04):
            self.spawned += 1
            self.monsters[self.spawned] = self.place + self.rng.uniform(-40, 40, 2)
        monsters = [{"id": id_, "position": place.round(2).tolist()} for id_, place in self.monsters.items()]
        return {
            "position": self.place.round(2).tolist(),
            "heading": round(self.heading, 3),
            "monsters": monsters,
        }

    def scripted(self):
        east, north = min((place - self.place for place in self.monsters.values()), key=np.linalg.norm)
        bearing = wrap(math.atan2(east, north) - self.heading)
        return "right" if bearing > 0.15 else "left" if bearing < -0.15 else "ahead"

    def step(self, turn):
        self.heading = wrap(self.heading + {"left": -0.25, "ahead": 0, "right": 0.25}[turn])
        self.place = self.place + np.array([math.sin(self.heading), math.cos(self.heading)])
        left = {id_: place for id_, place in self.monsters.items() if np.linalg.norm(place - self.place) > 5}
        self.caught, self.monsters = self.caught + len(self.monsters) - len(left), left


def hunted(seed, decide, steps=400):
    hunt = Hunt(seed)
    for _ in range(steps):
        hunt.step(decide(hunt, hunt.see()))
    return hunt.caught


@pytest.fixture(scope="module")
def hunter(tmp_path_factory):
    records = []
    for match in range(6):

        def note(hunt, seen, match=match):
            records.append({"episode": match, "player": "ana", **seen, "input": {"turn": hunt.scripted()}})
            return hunt.scripted()

        hunted(match, note)
    columns = {"action": "input", "observe": ["position", "heading", "monsters"]}
    return clone_records(tmp_path_factory.mktemp("hunt"), records, **columns)["ana"]


def test_a_clone_hunts_by_absolute_positions_and_a_heading(hunter):
    def by_clone(seed):
        agent = hunter.agent(seed)
        return hunted(seed, lambda _, seen: agent.act(seen, nested=True)["input"]["turn"])

    seeds = range(100, 108)
    assert sum(map(by_clone, seeds)) > 0.8 * sum(
        hunted(seed, lambda hunt, _: hunt.scripted()) for seed in seeds
    )


def test_things_are_seen_along_the_map_only_where_the_controls_move_along_it(hunter):
    plays = playalike.play("dodgeball", ["simulated", "simulated"], episodes=6)
    with briefly():
        clones = playalike.clone(plays, holdout=0, minutes=0, settings={"width": 8, "effort": 0.01})
    assert clones.model.layout.strafes
    assert not hunter.policy.layout.strafes


PLACES = st.lists(st.lists(st.integers(-60, 60), min_size=2, max_size=2), max_size=40)


@settings(max_examples=30)
@given(st.lists(PLACES, min_size=1, max_size=3), st.randoms())
def test_the_order_and_the_ids_of_a_list_change_no_probability(hunter, moments, random):
    plain, mixed = hunter.agent(), hunter.agent()
    for places in moments:
        seen = {"position": [3, -2], "heading": 1.0}
        listed = [{"id": id_, "position": place} for id_, place in enumerate(places)]
        others = [item | {"id": random.randrange(10**6)} for item in random.sample(listed, len(listed))]
        assert plain.probabilities(seen | {"monsters": listed}) == mixed.probabilities(
            seen | {"monsters": others}
        )
        plain.watch(seen | {"monsters": listed}, {"input": {"turn": "left"}})
        mixed.watch(seen | {"monsters": others}, {"input": {"turn": "left"}})


@pytest.mark.parametrize(("east", "turn"), [(12, "right"), (-12, "left")])
def test_the_nearest_of_a_far_longer_list_than_any_logged_decides(hunter, east, turn):
    far = [{"id": n, "position": [50 * math.sin(n), 50 * math.cos(n)]} for n in range(100)]
    seen = {"position": [0, 0], "heading": 0, "monsters": [*far, {"id": 777, "position": [east, 3]}]}
    chances = hunter.agent().probabilities(seen)["input.turn"]
    assert max(chances, key=chances.get) == turn


class Collecting:
    """A bird follows the cursor, which is given as a place on the screen, to coins."""

    def __init__(self, seed):
        self.rng, self.taken = np.random.default_rng(seed), 0
        self.bird = self.cursor = np.array([500.0, 500.0])
        self.coins, self.speed = list(self.rng.uniform(0, 1000, (3, 2)).round()), np.zeros(2)

    def see(self):
        return {"bird": self.bird.round(1).tolist(), "coins": [{"at": coin.tolist()} for coin in self.coins]}

    def scripted(self):
        error = min((coin - self.cursor for coin in self.coins), key=np.linalg.norm)
        self.speed = 0.6 * self.speed + 0.08 * np.clip(error, -150, 150) + self.rng.normal(0, 0.5, 2)
        return (self.cursor + self.speed).round().tolist()

    def step(self, cursor):
        self.cursor = np.array(cursor, float)
        self.bird = self.bird + 0.3 * (self.cursor - self.bird)
        left = [coin for coin in self.coins if np.linalg.norm(coin - self.bird) > 25]
        self.taken += len(self.coins) - len(left)
        self.coins = left or list(self.rng.uniform(0, 1000, (self.rng.integers(2, 5), 2)).round())


def collected(seed, decide):
    game = Collecting(seed)
    for _ in range(500):
        game.step(decide(game))
    return game.taken


def test_a_cursor_goes_to_the_listed_things(tmp_path):
    records = []
    for match in range(5):

        def note(game, match=match):
            records.append({"episode": match, "player": "ana", **game.see(), "cursor": game.scripted()})
            return records[-1]["cursor"]

        collected(match, note)
    columns = {"action": "cursor", "observe": ["bird", "coins"], "geometry": "position=bird.0:bird.1"}
    clone = clone_records(tmp_path, records, **columns)["ana"]

    def by_clone(seed):
        agent = clone.agent(seed)
        return collected(seed, lambda game: agent.act(game.see(), nested=True)["cursor"])

    seeds = range(100, 106)
    assert sum(map(by_clone, seeds)) > 0.75 * sum(collected(seed, Collecting.scripted) for seed in seeds)


def foes(rng, count):
    ids, health = (
        rng.choice(9000, count, replace=False),
        rng.choice(np.arange(5, 100, 6), count, replace=False),
    )
    return [
        {"id": int(id_), "hp": int(hp), "kind": rng.choice(["orc", "elf"])}
        for id_, hp in zip(ids, health, strict=True)
    ]


def test_each_player_picks_their_own_kind_of_target(tmp_path):
    rng, habits = np.random.default_rng(0), {"ana": min, "ben": max}
    records = [
        {
            "episode": f"{name}{turn // 10}",
            "player": name,
            "foes": listed,
            "target": pick(listed, key=lambda foe: foe["hp"])["id"],
        }
        for name, pick in habits.items()
        for turn in range(1000)
        for listed in [foes(rng, rng.integers(1, 6))]
    ]
    clones = clone_records(tmp_path, records, action="target", observe="foes")
    for name, pick in habits.items():
        lists = [foes(rng, 7) for _ in range(100)]
        picked = [
            clones[name].agent(seed).act({"foes": listed})["target"] for seed, listed in enumerate(lists)
        ]
        assert all(id_ in {foe["id"] for foe in listed} for id_, listed in zip(picked, lists, strict=True))
        wanted = [pick(listed, key=lambda foe: foe["hp"])["id"] for listed in lists]
        assert np.mean(np.equal(picked, wanted)) > 0.7


def test_a_view_angle_turns_smoothly_across_its_seam():
    rng, speeds = np.random.default_rng(0), np.zeros((250, 10))
    for step in range(1, len(speeds)):
        speeds[step] = 0.95 * speeds[step - 1] + rng.normal(0, 0.6, 10)
    yaws = ((rng.uniform(0, 360, 10) + speeds.cumsum(axis=0)) % 360).round(2)
    clones = clone_table(episode=np.repeat(np.arange(10), 250), player="ana", act_yaw=yaws.T.ravel())

    agents = clones["ana"].policy.agents([playalike.Seat("ana")] * 80)
    played = np.hstack([agents.act(np.arange(80), np.empty((80, 0))) for _ in range(500)])
    turns = (np.diff(played) + 180) % 360 - 180
    assert played.min() >= 0
    assert played.max() <= 360
    assert (np.abs(np.diff(played)) > 350).sum() > 10
    assert (np.abs(turns) > 20).mean() < 0.001
    assert np.abs(np.diff(turns)).mean() == pytest.approx(np.abs(np.diff(speeds, axis=0)).mean(), rel=0.25)


def test_a_stick_keeps_its_rest_and_its_full_tilt():
    rng, leans = np.random.default_rng(0), np.zeros(2500)
    for step in range(1, len(leans)):
        leans[step] = 0.97 * leans[step - 1] + rng.normal(0, 0.2)
    stick = (np.sign(leans) * np.clip(np.abs(leans) - 0.3, 0, 1)).round(3)
    clones = clone_table(episode=np.arange(2500) // 500, player="ana", act_stick=stick)

    agents = clones["ana"].policy.agents([playalike.Seat("ana")] * 40)
    played = np.hstack([agents.act(np.arange(40), np.empty((40, 0))) for _ in range(500)])
    for tilt in (0, 1):
        assert (np.abs(played) == tilt).mean() == pytest.approx((np.abs(stick) == tilt).mean(), abs=0.08)
    assert np.abs(np.diff(played)).mean() == pytest.approx(np.abs(np.diff(stick)).mean(), rel=0.25)


def test_each_clone_reacts_as_late_as_its_player():
    rng, delays = np.random.default_rng(0), {"ana": 3, "ben": 11}
    cues = rng.normal(size=(2, 1250)).round(2)
    presses = [np.roll(own, delay) > 0.5 for own, delay in zip(cues, delays.values(), strict=True)]
    clones = clone_table(
        episode=np.arange(2500) // 250,
        player=np.repeat(list(delays), 1250),
        obs_cue=cues.ravel(),
        act_press=np.ravel(presses),
    )
    fresh = rng.normal(size=600)
    for name, delay in delays.items():
        agent = clones[name].agent(0)
        pressed = np.array([agent.act({"cue": cue})["press"] for cue in fresh])
        agreement = [np.corrcoef(np.roll(fresh, lag) > 0.5, pressed)[0, 1] for lag in range(16)]
        assert np.argmax(agreement) == delay
        assert agreement[delay] > 0.6


def test_a_clone_remembers_what_it_was_shown():
    rng = np.random.default_rng(0)

    def trial():
        side, wait = rng.choice(["left", "right"]), rng.integers(3, 12)
        return [(side, "wait"), *[("dark", "wait")] * wait, ("door", side)]

    sights, moves = zip(*(step for _ in range(400) for step in trial()), strict=True)
    clones = clone_table(
        episode=np.arange(len(moves)) // 1000, player="ana", obs_sight=sights, act_move=moves
    )
    agent = clones["ana"].agent(0)
    assert (
        np.mean(
            [[agent.act({"sight": sight})["move"] == move for sight, move in trial()][-1] for _ in range(100)]
        )
        > 0.85
    )


def test_a_number_that_matters_finely_is_learnt():
    metres = np.random.default_rng(0).uniform(0, 1000, 2500)
    clones = clone_table(player="ana", obs_metres=metres, act_brake=metres % 125 < 62.5)
    agent, asked = clones["ana"].agent(), np.arange(31, 1000, 62.5)
    braking = np.array([agent.probabilities({"metres": place})["brake"][True] for place in asked])
    assert braking[::2].min() > 0.8
    assert braking[1::2].max() < 0.2


def test_each_cell_of_a_grid_can_have_its_own_action():
    rng = np.random.default_rng(0)
    (x, y), arrows = rng.integers(10, size=(2, 2500)), rng.choice(["up", "down", "left", "right"], (10, 10))
    agent = clone_table(player="ana", obs_column=x, obs_row=y, act_move=arrows[x, y])["ana"].agent()
    chances = [
        agent.probabilities({"column": i, "row": j})["move"][arrows[i, j]] for i, j in np.ndindex(10, 10)
    ]
    assert np.mean(chances) > 0.85


@pytest.mark.parametrize("horn", [False, True])
def test_a_value_first_played_in_held_out_play_is_expected_to_be_held(horn):
    throttle = np.resize([1] * 50 + [0] * 12, 900)
    throttle[760:860] = -1
    table = pl.DataFrame(
        {"player": "ana", "act.throttle": throttle}
        | ({"act.horn": np.arange(900) % 200 < 30} if horn else {})
    )
    scores = playalike.clone(playalike.read(table), finish=False).quality["held_out"]["scores"]
    assert scores["clone"]["accuracy"]["value"] > scores["repeat"]["accuracy"]["value"] - 0.05
