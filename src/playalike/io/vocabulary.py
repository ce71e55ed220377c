"""What the words in a column's name hint at. A name with none of them still gets a role, from its values."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import dropwhile

from playalike.io.names import split_words

_KNOWN: set[str] = set()
_TRANSLATIONS = {
    word: english
    for english, foreign in {
        "player": "spieler joueur jugador jogador giocatore speler gracz",
        "action": "aktion accion acción acao ação azione actie akcja",
        "points": "punkte puntos pontos punti punten punkty",
    }.items()
    for word in foreign.split()
}


def _register_ranked(text: str) -> tuple[str, ...]:
    _KNOWN.update(text.split())
    return tuple(text.split())


def _register(text: str) -> frozenset[str]:
    return frozenset(_register_ranked(text))


# What a row is about, the likeliest noun first.
PLAYERS = _register_ranked(
    "player steam xuid puuid user participant subject subj account gamertag gamer nickname nick summoner "
    "login handle profile driver racer pilot worker prolific volunteer tester respondent person who"
)
EPISODES = _register_ranked(
    "episode ep match game replay demo rollout trajectory traj race run attempt hand deal session lobby "
    "recording battle fight bout duel playthrough table sid"
)
STEPS = _register_ranked(
    "step timestep tick frame ply halfmove turn trial move decision action round seq sequence t"
)
SEATS = _register_ranked("seat port slot side color colour")
TEAMS = _register_ranked("team faction")
IDS = _register("id uid uuid guid pid identifier name tag code key hash index idx number num no nr n")
KEY_FILLERS = _register("current cur this meta metadata header data info record log server global m")
CLOCKS = _register("time timestamp ts elapsed datetime clock t sec second ms msec milli usec utc epoch stamp")
TIMINGS = _register("duration started stopped")
COUNTERS = _register("seq tick frame")
PARTS = _register("round lap level stage block wave set half period life phase heat map")
KINDS = _register("kind type is controller controlled control by source policy player user or")
ENDS = _register("done terminated truncated terminal termination truncation timeout")

# Controls.
DEVICES = _register(
    "input cmd usercmd command control ctrl action act button btn key keyboard kb pad gamepad joypad joy "
    "joystick stick cstick thumbstick thumb dpad axis axes controller"
)
DECISIONS = _register(
    "action act move choice chosen chose decision response resp answer command cmd input play played pick "
    "picked guess throw san uci keys buttons discard discarded vote"
)
PRESSES = _register("pressed press held hold click clicked tap lmb rmb mmb keycode trigger bumper")
VERBS = _register(
    "jump fire shoot attack dash crouch duck sprint walk run reload use interact block dodge roll boost "
    "nitro drift punch kick grab cast flap thrust strafe zoom ads shift handbrake horn melee grenade "
    "ability left right up down forward fwd back backward space ctrl enter w a s d q e r f b horizontal "
    "vertical accel accelerate gas turn rotate drs swing parry slide drop place spin"
)
ANALOGUES = _register("steer steering throttle brake clutch rudder aileron elevator pedal accelerator")
STAKES = _register("bet bid wager raise stake offer contribution")
POINTERS = _register("mouse cursor pointer crosshair touch aim look view scroll")
ANGLES = _register("yaw pitch")
TURNS = POINTERS | _register("steer steering turn rotate rudder aileron rx cstick")
ARGUMENTS = _register("amount card from to square tile")
PLACES = _register("x y dx dy row col column cell position pos rotation rot direction dir lane")
PLACING = _register("place drop put select")
CONTROL_VALUES = _register(
    "left right up down forward back jump fire shoot attack stay wait noop none idle rock paper scissors "
    "fold call raise check bet hit stand double split pass cooperate defect buy sell hold w a s d space "
    "shift ctrl mouse arrow key move north south east west"
)
EVENT_VALUES = _register(
    "pressed released press release drag click keydown keyup mousedown mouseup mousemove"
)
MASKS = _register("legal valid allowed available possible mask")

# What is known before deciding.
SCENES = _register("obs observation state world sensor env scene")
EARLIER = _register("prev previous last prior pre before lag history")
OTHERS = _register(
    "opponent opp enemy foe other partner rival teammate ally dealer boss npc ball cpu computer nearest"
)
MEASURES = _register(
    "cooldown cd count remaining timer speed vel velocity health hp ammo mana stamina energy cost range "
    "temp temperature wear bias distance dist charge ready available can has power max min limit rpm fuel "
    "wall danger obstacle food ray lidar stack pot lives armor armour stimulus stim cue height"
)
STATES = _register(
    "is in on at was alive dead ground floor air airborne visible active enabled open flag anim animation "
    "facing heading orientation status mode weapon board hand near over shield"
)

# What is known only afterwards, the likeliest reward first.
REWARDS = _register_ranked(
    "reward rew payoff payout points pts score profit winnings earnings gain gained earned net kill frag "
    "correct corr accuracy acc success dealt cleared scored collected"
)
RUNNING = _register("total cumulative cum sum running far best high final overall")
LATER = _register("next new")
OUTCOMES = _register(
    "post after outcome result won win winner lost loss rt reaction latency think thinking spent feedback "
    "return final killed died captured crashed hit miss info error ate took got found caught"
)
AFTERWARDS = OUTCOMES | ENDS | RUNNING | set(REWARDS)

# What holds for a whole match, and what is not play at all.
SETUPS = _register(
    "map level layout stage seed character hero champion class difficulty mode track circuit car vehicle "
    "condition variant scenario arena deck sensitivity"
)
BOOKKEEPING = _register("version build date platform os browser device host hostname ip email schema")
PERFORMANCE = _register("fps ping dt framerate")
PROSE = _register("comment note chat message msg description remark text")


@lru_cache(maxsize=65_536)
def split_name(name: str) -> tuple[str, ...]:
    """Its words without its numbers: `steamid64` is steam and id. A known word's plural is that word."""
    if re.fullmatch(r"column_\d+", name):
        # The file gave it no name.
        return ()
    return tuple(part for word in split_words(name) if not word.isdigit() for part in _split_word(word))


def _split_word(word: str) -> tuple[str, ...]:
    if (word := _TRANSLATIONS.get(word, word)) in _KNOWN:
        return (word,)
    if len(word) > 3 and word.removesuffix("s") in _KNOWN:
        return (word[:-1],)
    for cut in range(3, len(word)):
        head, tail = word[:cut], word[cut:]
        if head in _KNOWN and tail in _KNOWN and (len(tail) > 2 or tail in ("id", "no", "x", "y", "ms")):
            return head, tail
    return (word,)


def is_known(words: Iterable[str]) -> bool:
    return not _KNOWN.isdisjoint(words)


def rank_noun(name: str, nouns: Sequence[str], loosely: bool = False) -> int | None:
    """Which of these the column identifies, as `matchGuid` does a match, and `num_matches` does not.

    Loosely, words that mean nothing here may come first, as in `osu_user`.
    """
    words = split_name(name)
    if words[:1] in (("num",), ("n",), ("number",)):
        return None
    rest = dropwhile(lambda word: loosely and word not in _KNOWN, words)
    own = set(rest) - IDS - KEY_FILLERS
    if own and own <= set(nouns):
        return min(map(nouns.index, own))
    # `session.user.id` is a user's.
    holder, _, inner = name.partition(".")
    is_wrapped = inner and set(split_name(holder)) <= {*EPISODES, "event", "payload", "context", "properties"}
    return rank_noun(inner, nouns, loosely) if is_wrapped else None


def guess_player(columns: Sequence[str]) -> str | None:
    return next(iter(rank_players(columns)), None)


def rank_players(columns: Sequence[str]) -> list[str]:
    """By their names alone, the likeliest first."""
    ranks = {name: rank for name in columns if (rank := rank_noun(name, PLAYERS)) is not None}
    bare = (name for name in columns if split_words(name) in (["id"], ["name"], ["uid"], ["pid"]))
    marked = (name for name in columns if "#" in name and set(split_name(name)) - IDS <= {"p"})
    return [*sorted(ranks, key=ranks.__getitem__), *bare, *marked]
