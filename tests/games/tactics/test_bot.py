from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from skirmish import GAME, LANE, Skirmish

import playalike
from playalike.bots.search import TakesPrior
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.games.tactics.bot import SearchBot
from playalike.games.tactics.bot import facts as bot_facts
from playalike.games.tactics.bot.atlas import FAR, atlas_of
from playalike.games.tactics.bot.orders import DUTIES
from playalike.games.tactics.maps import MAPS, POINT_PLACES
from playalike.games.tactics.state import DECISIONS, END, ORDERS

BOTS = GAME.bots()
QUICK = BOTS["search:quick"].policy
BOTH = pytest.mark.parametrize("bot", ["search:quick", "utility"])
ONLY = np.zeros(1, int)


def seated(policy, match, seed=0):
    return policy.agents([Seat("bot", int(match.board["seat"]), {"map": MAPS[match.board["area"]]})], seed)


def take_turn(agents, match, forbidden=()):
    """Gives the orders."""
    seat, orders = match.board["seat"], []
    while match.winner is None and match.board["seat"] == seat:
        mask = GAME.legal(match.state)[:, seat] & ~np.isin(ORDERS, forbidden)
        ((order, x, y),) = agents.act(ONLY, GAME.observe(match.state)[:, seat], mask)
        assert mask[0, int(order)]
        orders.append(ORDERS[int(order)])
        match.do(orders[-1], complex(x, y))
    return orders


def duel(**changes):
    """A trooper and a foe face each other, with the rest far off."""
    return Skirmish(u0=-3 + LANE, u4=3 + LANE, **changes)


def duties(match):
    agents = seated(QUICK, match)
    agents.act(ONLY, GAME.observe(match.state)[:, 0], GAME.legal(match.state)[:, 0])
    return [(DUTIES[order].name, target) for order, target, _ in agents.each[0].blackboard.duties.tolist()]


def share_won(first, second, episodes, **options):
    table = playalike.play(GAME, [first, second], episodes=episodes, seed=5, **options).table
    return (table.filter(seat=0).group_by("episode").agg(pl.col("reward").sum())["reward"] > 0).mean()


def test_there_are_six_orders_and_ten_considerations():
    assert (len(DUTIES), len({consider for order in DUTIES for consider in order.curves})) == (6, 10)
    assert DUTIES[bot_facts.TAKE_COVER].name == "take cover"
    assert next(iter(BOTS)) == "search"


@pytest.mark.parametrize("area", range(len(MAPS)))
def test_the_atlas_has_a_way_to_every_link_and_all_the_ground(area):
    atlas = atlas_of(area)
    count = atlas["count"]
    is_reached = atlas["fares"][0, :count] < FAR
    assert is_reached[atlas["exits"]].all()
    assert is_reached[atlas["roofs"][:count] < 0].all()


def test_orders_fit_the_situation():
    assert {name for name, _ in duties(Skirmish())} == {"hunt"}
    assert duties(duel())[0] == ("attack", 0)
    assert "demolish" in {name for name, _ in duties(Skirmish("depot"))}
    assert ("defend", bot_facts.OURS) in duties(Skirmish("depot", u0=-10 + 4j, u4=-8 + 8.2j, u5=-7 + 8j))
    ahead = Skirmish()
    ahead.units["health"][5:], ahead.board["turns"] = 0, 20
    assert {name for name, _ in duties(ahead)} == {"take cover"}


def test_units_spread_over_the_points():
    targets = [target for name, target in duties(Skirmish("square")) if name == "capture"]
    assert len(targets) == len(set(targets)) >= 2


@BOTH
def test_it_finishes_off_a_foe(bot):
    match = duel()
    match.units["health"][4], match.units["points"][1:4] = 20, 0
    take_turn(seated(BOTS[bot].policy, match), match)
    assert match.health[4] == 0


@BOTH
@pytest.mark.parametrize("seat", [0, 1])
def test_it_breaks_a_domination(bot, seat):
    side, flank = 1 - 2 * seat, POINT_PLACES[MAPS.index("square"), 0]
    own, first, second = (f"u{index}" for index in (4 * seat, 4 - 4 * seat, 5 - 4 * seat))
    match = Skirmish("square", seat, **{own: side * (flank + 4.8), first: side * flank, second: 0j})
    match.board["holders"][[seat, 2]] = match.board["dominant"] = 1 - seat
    take_turn(seated(BOTS[bot].policy, match), match)
    assert match.winner is None


@BOTH
def test_it_does_not_shoot_through_a_friend(bot):
    match = duel(u1=0 + LANE)
    match.units["points"][1:4], match.units["gadgets"] = 0, 0
    orders = take_turn(seated(BOTS[bot].policy, match), match)
    assert match.health[1] == 100
    assert orders[0] == "move"


@BOTH
def test_it_obeys_a_narrower_mask(bot):
    match = duel()
    orders = take_turn(seated(BOTS[bot].policy, match), match, ("grenade", "burst", "select", "overwatch"))
    assert "shoot" in orders
    assert len(orders) < DECISIONS


def test_it_knows_only_what_it_is_shown():
    orders = [
        take_turn(seated(QUICK, match), match) + match.units["place"][:4].tolist()
        for match in (Skirmish(u4=11 + 8j), Skirmish(u4=11 - 8j))
    ]
    assert orders[0] == orders[1]


def test_it_remembers_a_foe_that_it_saw_while_watching():
    match = duel()
    agents = seated(QUICK, match)
    agents.watch(ONLY, GAME.observe(match.state)[:, 0], np.array([[END, 0, 0]], np.float32))
    match.do("end").do("end")
    match.units["place"][[0, 4]] = -11 - 8j, 11 - 8j
    agents.act(ONLY, GAME.observe(match.state)[:, 0])
    assert abs(agents.each[0].blackboard.facts["board"]["units"]["place"][4] - (3 + LANE)) < 3


@BOTH
@pytest.mark.parametrize("unknown", [0.0, 0.3, 1.0])
def test_it_ends_its_turn_though_nothing_it_does_has_any_effect(bot, unknown):
    match, random = duel(), np.random.default_rng(0)
    agents, seen = seated(BOTS[bot].policy, match), GAME.observe(match.state)[:, 0]
    blurred = (np.where(random.random(seen.shape) < unknown, np.float32("nan"), seen) for _ in range(24))
    actions = np.concatenate([agents.act(ONLY, each) for each in blurred])
    assert np.isfinite(actions).all()
    assert END in actions[:, 0]


def test_a_turn_keeps_to_its_budget_of_iterations():
    match = duel(u1=-4 + 8j, u2=-5 + 7.5j, u3=-3 + 8.3j, u5=3 + 8.2j, u6=4 + 7.5j)
    stock = BOTS["search"].policy
    agents = seated(replace(stock, settings=replace(stock.settings, solves=False)), match)
    take_turn(agents, match)
    assert 30_000 <= agents.each[0].planner.searched < 45_000


def test_threads_do_not_change_the_play():
    def played(threads):
        bot = Player("search", SearchBot(GAME.spec, 10_000, threads=threads))
        return playalike.play(GAME, [bot, bot], episodes=4, steps=40).array("act")

    assert np.array_equal(played(1), played(3))


@BOTH
def test_it_beats_simulated_players(bot):
    assert share_won(bot, "simulated", 16) >= 0.7


def test_search_does_not_give_up_the_square():
    assert share_won("search:quick", "utility", 16, setup={"map": "square"}) >= 0.75


def test_it_still_wins_under_human_limits():
    assert share_won("search:quick+aim+slips+view+attention+crowd+hearing+memory+norms", "random", 8) >= 0.85


class Fond(Policy, Agents):
    """A prior with a favourite order, which counts what it is told."""

    def __init__(self, order):
        self.spec, self.order, self.watched, self.others = GAME.spec, order, 0, []

    def agents(self, seats, seed=0):
        return self

    def act(self, which, observations, masks=None):
        raise AssertionError("A prior only watches.")

    def watch(self, which, observations, actions):
        self.watched += len(which)

    def outcome(self, which, afters, rewards, others):
        self.others.append(others.ravel())

    def probabilities(self, which, observations, masks=None):
        shares = np.where(np.array([ORDERS]) == self.order, 0.85, 0.01)
        return [(ORDERS, shares), ([0.0], np.ones((1, 1))), ([0.0], np.ones((1, 1)))]


@cache
def against_simulated(policy, episodes=4):
    plays = playalike.play(GAME, [Player("bot", policy), "simulated"], episodes=episodes, steps=120)
    return plays.table.filter(seat=0)


@pytest.mark.parametrize("order", ["overwatch", "reload"])
def test_a_prior_leans_it_and_is_kept_told(order):
    assert isinstance(QUICK, TakesPrior)
    prior = Fond(order)
    plain, leaning = (against_simulated(policy) for policy in (QUICK, QUICK.with_prior(prior)))
    assert (leaning["act.order"] == order).mean() > 1.5 * (plain["act.order"] == order).mean()
    assert prior.watched == len(leaning)
    assert np.isnan(np.concatenate(prior.others)).all()


def test_a_clone_as_prior_makes_its_orders_likelier_to_that_clone():
    log = playalike.play(GAME, ["simulated:1", "simulated:2"], episodes=8)
    clone = playalike.clone(log, method="graph", holdout=0, minutes=0)["simulated:1"]

    def surprise(policy):
        agent, chances = clone.agent(setup={"map": MAPS[0]}), []
        for row in against_simulated(policy, 1).iter_rows(named=True):
            seen = {name: row[f"obs.{name}"] for name in GAME.spec.names("obs")}
            done = {name: row[f"act.{name}"] for name in GAME.spec.names("act")}
            chances.append(agent.probabilities(seen)["order"].get(done["order"], 0))
            agent.watch(seen, done)
        return -np.log(np.maximum(chances, 1e-3)).mean()

    assert surprise(QUICK.with_prior(clone)) < surprise(QUICK) - 0.1
