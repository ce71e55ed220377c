"""No game has a single winning strategy: whoever plays one trick over and over loses to good players."""

from dataclasses import replace

import numpy as np
import pytest

import playalike
from playalike.bots.fuzzy import FuzzyBot, FuzzyRule, Term
from playalike.bots.machine import State, StateMachine
from playalike.bots.wrappers import wrap_player
from playalike.games.boxing.rules import MOVES
from playalike.games.dodgeball import bots as dodgeball
from playalike.games.elements import rules as elements
from playalike.games.fighter.bots import PLANS
from playalike.sim.match import Match, play
from playalike.sim.registry import find_game

MATCHES, STEPS = 24, 1500


def always(game, act):
    return StateMachine(game.spec, {"only": State(act, {"only": lambda moment: moment.age >= 60})})


def boxing_tricks(game):
    for move in MOVES[4:]:
        yield move, always(game, lambda m, code=MOVES.index(move): [code * (m.seen.own_stamina > 25)])  # noqa: B008
    yield "mash", game.bots()["random"].policy


def fighter_tricks(game):
    for plan in (
        "jab",
        "punch",
        "kick",
        "axe kick",
        "low kick",
        "sweep",
        "fireball",
        "uppercut",
        "spin kick",
    ):
        reach = {"fireball": 9, "spin kick": 2.5}.get(plan, 1.3)
        rules = [
            FuzzyRule("advance", 0.5, [Term("distance")]),
            FuzzyRule(plan, 1, [Term("distance", falling=(reach, reach + 0.1))]),
        ]
        yield plan, FuzzyBot(game.spec, PLANS, rules, pause=1, doubt=0)
    yield "mash", game.bots()["random"].policy


def elements_tricks(game):
    for code, element in enumerate(elements.ELEMENTS):

        def act(m, code=code):
            wanted = np.where((m.seen.target_above > 1.5) & (m.age % 4 == 0), elements.JUMP, elements.ATTACK)
            return [1, np.where(m.seen.own_element == code, wanted, elements.FIRST_SWITCH + code)]

        yield element, wrap_player(game, playalike.Player("", always(game, act)), "scripted-movement").policy


def dodgeball_tricks(game):
    def armed(way):
        def act(m):
            inputs = dodgeball._inputs(
                m, np.where(m.seen.own_balls > 0, way(m), dodgeball._pair(m, "to_ball"))
            )
            return [*inputs[:3], way.shoots(m), False]

        return always(game, act)

    def rush(m):
        return dodgeball._to_other(m)

    def camp(m):
        return 0j

    rush.shoots = lambda m: m.seen.other_distance < 4
    camp.shoots = lambda m: m.seen.other_in_view == 1
    yield "rush", armed(rush)
    yield "camp", armed(camp)


TRICKS = {
    "boxing": boxing_tricks,
    "dodgeball": dodgeball_tricks,
    "elements": elements_tricks,
    "fighter": fighter_tricks,
}


def leads(name):
    """Each trick's mean lead over the four best simulated players, given a person's reaction time."""
    game = find_game(name)
    population = game.population()
    names = sorted((f"simulated:{number}" for number in range(12)), key=population.skill)[-4:]
    best = [playalike.Player(name, population) for name in names]
    tricks = [playalike.Player(trick, policy) for trick, policy in TRICKS[name](game)]
    tricks = [replace(wrap_player(game, trick, "reaction"), name=trick.name) for trick in tricks]
    others = len(game.spec.seats) - 1
    matches = [
        Match(f"{trick.name} {n}", [trick, *(best[(n + k) % len(best)] for k in range(others))], {}, n, STEPS)
        for trick in tricks
        for n in range(MATCHES)
    ]
    table = play(game, matches).table
    found = {}
    for (trick,), rows in table.group_by(table["episode"].str.replace(r" \d+$", "")):
        own, all_ = rows.filter(seat=0)["reward"].sum(), rows["reward"].sum()
        found[trick] = (own - (all_ - own) / others) / MATCHES
    return found


@pytest.mark.parametrize("name", TRICKS)
def test_one_trick_loses_to_good_players(name):
    assert {trick: lead for trick, lead in leads(name).items() if lead >= 0} == {}
