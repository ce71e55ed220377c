"""Made-up results of cloning, shaped like real ones."""

import math
import random

from playalike.sim.film import Film

MOVES = {"move": ["stay", "up", "down", "left", "right", "interact"]}
HOSTILE_NAMES = [
    "<script>window.ran = 1</script>",
    "</script><img src=x onerror='window.ran = 1'>",
    "<!--<script>",
    "{{x}} {% raw %}",
    "=1+1",
    "@SUM(A1)",
    "$x$ \\frac",
    "\"double\" 'single' &amp;",
    "__proto__",
    "مريم (١٢)",
    "\u202edesrever",
    "Wolfeschlegelsteinhausenbergerdorff" * 6,
]


def figure(value, spread=None):
    if spread is None:
        return {"value": value, "low": None, "high": None}
    return {"value": value, "low": value - spread, "high": value + spread}


def mix(values, chance):
    numeric = isinstance(values[0], float)
    played = [chance.random() ** 2 + 3 / (1 + place) ** 2 for place in range(len(values))]
    cloned = [weight * chance.uniform(0.8, 1.2) for weight in played]
    return {
        "values": values,
        "numeric": numeric,
        "person": [weight / sum(played) for weight in played],
        "clone": [weight / sum(cloned) for weight in cloned],
    }


def standing(
    clone=0.75, baseline=1.2, population=0.83, *, spread=0.03, decisions=1000, controls=MOVES, alone=False
):
    losses = {"clone": clone, "population": population, "others": population + 0.1}
    losses |= {"counting": baseline * 1.1, "markov": baseline, "repeat": baseline * 1.05}
    gains = {
        "baseline": baseline - clone,
        "population": population - clone,
        "others": population + 0.1 - clone,
    }
    if alone:
        del losses["others"], gains["others"]

    def scores(harder):
        return {
            name: {
                "log_loss": figure(loss * harder, spread),
                "accuracy": figure(math.exp(-loss * harder / 2), spread and spread / 3),
            }
            for name, loss in losses.items()
        }

    chance = random.Random(clone)
    return {
        "decisions": decisions,
        "changes": decisions * 2 // 5,
        "scores": scores(1),
        "scores_on_changes": scores(1.7),
        "best_baseline": "markov",
        "gains": {rival: figure(gain, spread) for rival, gain in gains.items()},
        "curve": [
            {"share": share, "decisions": int(4 * decisions * share), "log_loss": clone * share**-0.1}
            for share in (0.125, 0.25, 0.5, 1.0)
        ],
        "mix": {name: mix(values, chance) for name, values in controls.items()},
    }


def comparison(person=17.6, clone=10.2, *, stalls=(14, 35), spread=1.5, matches=54):
    return {
        "matches": matches,
        "person": {"score": figure(person, spread), "longest_stall": figure(stalls[0], spread)},
        "clone": {"score": figure(clone, spread), "longest_stall": figure(stalls[1], spread)},
    }


def in_play(names, overall=None, setups=("cramped room", "coordination ring", "forced coordination")):
    chance = random.Random(1)

    def another(matches):
        score = chance.uniform(10, 26)
        stalls = (chance.uniform(8, 20), chance.uniform(20, 50))
        return comparison(score, score * chance.uniform(0.4, 0.8), stalls=stalls, spread=3, matches=matches)

    return {
        "game": "kitchen",
        "score_name": "soups",
        "stall_is_idling": True,
        "tick_seconds": 0.15,
        "overall": overall or comparison(),
        "players": {name: another(5) for name in names},
        "setups": {name: another(18) for name in setups},
    }


def quality(names=24, *, kind="human", controls=MOVES, **changes):
    names = [f"player {number + 1}" for number in range(names)] if isinstance(names, int) else names
    chance = random.Random(0)
    shared = {"controls": controls, "alone": len(names) == 1}

    def player(name):
        loss = chance.uniform(0.5, 1.0)
        held_out = standing(
            loss, loss + chance.uniform(0, 0.6), loss + chance.uniform(0, 0.2), spread=0.05, **shared
        )
        return {
            "name": name,
            "kind": kind,
            "decisions": 5000,
            "episodes": 5,
            "held_out": held_out,
            "style": (chance.gauss(0, 1), chance.gauss(0, 0.6)),
        }

    return {
        "run": {
            "method": "style",
            "settings": {"width": 128, "epochs": 12, "learning_rate": 0.002},
            "seed": 7,
            "split": "tail",
            "holdout": 0.2,
            "finished": True,
            "game": None,
            "data_hash": "9f2c" * 16,
            "versions": {"playalike": "0.1.0", "python": "3.11.9"},
        },
        "decisions": 5000 * len(names),
        "episodes": 5 * len(names),
        "held_out": standing(decisions=1000 * len(names), **shared),
        "players": [player(name) for name in names],
        "map_explains": 0.62,
        "profiles": {},
        "in_play": None,
        "warnings": [],
    } | changes


def film(frames=20, text="go", speed=1):
    """A disc that crosses a field."""
    discs = [["disc", (speed * frame) % 20, 5, 1, "#2f6fde"] for frame in range(frames)]
    return Film(
        width=20,
        height=10,
        stride=2,
        tick_seconds=0.05,
        shapes=[["box", 0, 0, 20, 10, "#f3ead8", 0], ["label", 10, 9, text, 1, "black"], *discs],
        frames=[[0, 1, 2 + frame] for frame in range(frames)],
    )


def replay(name, frames=20):
    """The plain clones' match ends half way."""
    films = {
        "person": film(frames, name),
        "plain": film(frames // 2, name, 2),
        "tuned": film(frames, name, 3),
    }
    return {"episode": name, "setup": name, "players": [name, "bo"], "first_step": 100, "films": films}


def practice(points=40, **changes):
    chance = random.Random(2)
    return [
        {
            "steps": 50_000 * point,
            "score": 17.6 - 7.4 * 0.85**point + chance.gauss(0, 0.2) if point > 2 else None,
            "miss": 2 + 5.5 * 0.85**point + chance.gauss(0, 0.15) if point > 2 else None,
            "caught": 0.53 + 0.1 * 0.9**point + chance.gauss(0, 0.004),
            "drift": 0.06 * (1 - 0.9**point),
        }
        | changes
        for point in range(1, points + 1)
    ]


def tuned(names=24, *, overall=None, likeness=None, kind="human", **changes):
    """Clones that were tuned, with changes to the `tuning`."""
    made = quality(names, kind=kind, likeness=likeness)
    names = [player["name"] for player in made["players"]]
    played = in_play(names, overall or comparison(17.6, 17.3, stalls=(14, 15)))
    for one in (*played["players"].values(), *played["setups"].values()):
        one["clone"] = {
            measure: figure(0.9 * of["value"] + 0.08 * one["clone"][measure]["value"], 3)
            for measure, of in one["person"].items()
        }
    made["run"] |= {"method": "gail", "game": "kitchen"}
    tuning = {
        "settings": {"scratch": False, "tie": 0.1},
        "steps": 2_000_000,
        "seconds": 312.0,
        "stopped": "steps",
        "kept_steps": 2_000_000,
        "target": 17.6,
        "curve": practice(),
        "dial": [{"strength": step / 2, "score": figure(17.3 + 1.4 * step, 1.2)} for step in range(-2, 3)],
        "plain_in_play": in_play(names),
        "plain_likeness": None,
        "unseen": comparison(18.1, 16.9, stalls=(13, 16), spread=2.5, matches=9),
        "replays": [replay("first"), replay("second", 30)],
    }
    return made | {"in_play": played, "tuning": tuning | changes}


def barely_tuned():
    """Nothing that may be missing is there."""
    curve = practice(1, score=None, miss=None, caught=None)
    return tuned(1, target=None, curve=curve, dial=[], plain_in_play=None, unseen=None, replays=[])


def tuned_without_rematches():
    return tuned(2, curve=practice(3, drift=math.nan), plain_in_play=None) | {"in_play": None}


def conduct(score=17.6, stall=14, roughness=0.018, switching=0.4, reaction=4, *, spread=0.08):
    """`spread` is a share of each value."""
    values = {"score": score, "longest_stall": stall, "roughness": roughness}
    values |= {"switching": switching, "reaction": reaction}
    return {
        name: None if value is None else figure(value, spread and spread * abs(value))
        for name, value in values.items()
    }


def trail(name):
    def ring(radius):
        turns = [step / 5 for step in range(30)]
        return [(500 + int(radius * math.cos(at)), 500 + int(radius * math.sin(at))) for at in turns]

    return {"player": name, "steps": 120, "points": {"person": ring(500), "clone": ring(400)}}


def estimate(share=0.8, spread=0.1, *, person=None, clone=None, **changes):
    """With no `share`, give `no_share`."""
    return {
        "matches": 12,
        "tick_seconds": 0.05,
        "sides": {"person": person or conduct(), "plain": clone or conduct(share and 17.6 * share)},
        "share": None if share is None else figure(share, spread),
        "points_won": False,
        "no_share": None,
        "score_error": 0.05,
        "setups": {"cramped room": 0.9, "coordination ring": 0.7} if share else {},
        "cue": "obs.alarm becoming True",
        "trails": [trail("player 1"), trail("player 2")],
    } | changes


def forecast(names=24, *, kind="human", **changes):
    """Clones that were tested in a learnt world, with changes to the `forecast`."""
    check = {"steps": 50, "state": 0.97, "score": 0.95, "worst": []}
    usual = {"practice": "no-gain", "declined": None, "check": check, "estimate": estimate()}
    return quality(names, kind=kind, forecast=usual | changes)


def declined(why, names=24, worst=("obs.ball.x", "obs.ball.y")):
    check = {"steps": 50, "state": -0.2, "score": None, "worst": worst} if why == "unpredictable" else None
    practice = "off" if why == "off" else "no-world"
    return forecast(names, practice=practice, declined=why, check=check, estimate=None)


def practised(names=24, *, kind="human", **changes):
    """Practice in a learnt world was kept. In that world the clones score twice what their players do."""
    found = estimate(**changes)
    found["sides"] |= {"plain": conduct(7, 40), "tuned": found["sides"]["plain"]}
    tuning = tuned(1, plain_in_play=None, unseen=None, replays=[], curve=practice(score=35.2))["tuning"]
    return forecast(names, kind=kind, practice="kept", estimate=found) | {"tuning": tuning}


def hostile_forecast():
    names = HOSTILE_NAMES
    made = practised(names, setups=dict.fromkeys(names, 1.2), cue=names[1], trails=list(map(trail, names)))
    made["forecast"]["check"]["worst"] = names[::-1][:1] + names
    return made


def hostile():
    """Hostile text in every place that a log can reach."""
    controls = {
        HOSTILE_NAMES[0]: HOSTILE_NAMES,
        HOSTILE_NAMES[7]: [step / 15.5 - 1 for step in range(32)],
        "card": list(range(200)),
        "jump": [False, True],
    }
    return quality(
        HOSTILE_NAMES,
        controls=controls,
        in_play=in_play(HOSTILE_NAMES, setups=HOSTILE_NAMES),
        profiles={name: [name] for name in HOSTILE_NAMES},
        warnings=[{"code": "few", "message": name} for name in HOSTILE_NAMES],
    )


def nothing_held_out():
    made = quality(3, held_out=None)
    for player in made["players"]:
        player.update(held_out=None, style=(0.0, 0.0))
    return made


def barely_any_play():
    """One player, with no interval, no change of action, no curve and no score."""
    held_out = standing(0.0, 0.0, 0.0, spread=None, decisions=3, alone=True, controls={"move": ["stay"]})
    held_out.update(changes=0, scores_on_changes={}, curve=[])
    played = in_play([], comparison(0, 0, spread=None, matches=1), setups=())
    made = quality(1, held_out=held_out, in_play=played | {"tick_seconds": None, "stall_is_idling": False})
    made["players"][0]["held_out"] = held_out
    return made


def partly_measured():
    made = quality(4, in_play=in_play(["player 1", "player 3"], setups=[f"map {n}" for n in range(20)]))
    made["players"][1]["held_out"] = None
    return made
