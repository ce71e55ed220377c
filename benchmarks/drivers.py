"""Programs that take an exported source file through a recorded match, as a game would.

In each, one seat watches the player and states its probabilities, and a second one acts.
The first then times some more decisions, on the last observation.
"""

import json
import math
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from playalike.core.agent import Seat
from playalike.core.schema.nested import flatten_items
from playalike.core.spec import Choice, Spec, Target
from playalike.io.codes import codes

SEED, LAPS = 7, 5
SUFFIXES = {"c": ".h", "csharp": ".cs", "gdscript": ".gd"}


@dataclass
class Moment:
    """In the log's own shapes. `legal` has flat names."""

    observation: dict
    action: dict
    reward: float | None = None
    after: dict = field(default_factory=dict)
    others: dict = field(default_factory=dict)
    legal: dict = field(default_factory=dict)
    is_asked: bool = False


def read_moments(plays):
    """Those of the last seat in the first match, with flat names."""
    spec, rows = plays.spec, plays.table.filter(episode=plays.episodes[0]).to_dicts()

    def part(row, role):
        return {name: row[f"{role}.{name}"] for name in spec.names(role)}

    seat, moments = max(row["seat"] for row in rows), []
    others = {(row["step"], row["seat"]): part(row, "act") for row in rows if row["seat"] != seat}
    for row in (row for row in rows if row["seat"] == seat):
        theirs = {other: others[row["step"], other] for other in spec.seats if (row["step"], other) in others}
        moments.append(
            Moment(part(row, "obs"), part(row, "act"), row.get("reward"), part(row, "after"), theirs)
        )
    return Seat(row["player"], seat, part(row, "setup")), moments


def run(*command, given=None):
    done = subprocess.run(
        list(map(str, command)),
        input=given,
        capture_output=True,
        text=True,
        env=os.environ | {"LANG": "C.UTF-8"},
        timeout=900,
    )
    assert not done.returncode, done.stdout[-2000:] + done.stderr[-2000:]
    return done


@dataclass
class Driver:
    file: Path
    about: dict
    spec: Spec
    seat: Seat
    strength: float = 0
    repeats: int = 0
    """The decisions in a lap of timing."""
    microseconds: float = math.nan
    """For a decision, in the best lap."""

    def _run(self, *command, given=None):
        done = run(*command, given=given)
        assert "SCRIPT ERROR" not in done.stderr, done.stderr[:2000]
        lines = done.stdout.splitlines()
        if self.repeats:
            self.microseconds = (
                min(float(line[4:]) for line in lines if line.startswith("lap ")) / self.repeats
            )
        return lines


class Typed(Driver):
    """C and C# read one value a line, into the fields that the export named."""

    def play(self, moments):
        """For each moment that is asked, the chances by level and the second seat's action by flat name."""
        lines = [*self._spell(self.spec.setups, self.seat.setup), len(moments)]
        for moment in moments:
            lines += self._spell_moment(moment)
        said = iter(self._run(*self.build(), given="\n".join(map(str, lines)) + "\n"))
        return [
            self._hear(moment, json.loads(next(said)), json.loads(next(said)))
            for moment in moments
            if moment.is_asked
        ]

    def _ids(self, target, moment):
        seen = self.spec.shapes["obs"].read(moment.observation, self.seat.number).values
        return [thing[self.spec.items(target.of).id] for thing in flatten_items(seen[target.of])]

    def _spell(self, fields, values, moment=None):
        return [self._spell_value(one, values.get(one.name), moment) for one in fields]

    def _spell_value(self, one, value, moment):
        if isinstance(one, Target):
            return self._ids(one, moment).index(value) if moment and value is not None else -1
        if isinstance(one, Choice) and isinstance(one.values[0], str):
            return self.spell_word(one, value)
        return "NaN" if value is None else float(value)

    def _spell_moment(self, moment):
        spec, read = (
            self.spec,
            lambda role, record: self.spec.shapes[role].read(record, self.seat.number).values,
        )
        lines = [
            int(moment.is_asked),
            *self._spell(spec.observations, seen := read("obs", moment.observation)),
        ]
        for items in spec.lists:
            things = flatten_items(seen.get(items.name) or [])
            lines += [len(things), *(line for thing in things for line in self._spell(items.fields, thing))]
        for one in (one for one in spec.controls if isinstance(one, Choice)):
            allowed = moment.legal.get(one.name, [])
            lines += [len(allowed), *(self._spell_value(one, value, moment) for value in allowed)]
        lines += self._spell(spec.controls, read("act", moment.action), moment)
        lines += ["NaN" if moment.reward is None else moment.reward, *self._spell(spec.afters, moment.after)]
        lines.append(len(moment.others))
        for seat, action in moment.others.items():
            lines += [seat, *self._spell(spec.controls, read("act", action))]
        return lines

    def _hear(self, moment, chances, values):
        action = {}
        for at, (one, value) in enumerate(zip(self.spec.controls, values, strict=True)):
            if isinstance(one, Target):
                ids = self._ids(one, moment)
                chances[at], value = (
                    dict(zip([None, *ids], chances[at], strict=False)),
                    [*ids, None][int(value)],
                )
            elif isinstance(one, Choice) and isinstance(one.values[0], str):
                value = self.hear_word(one, value)
            action[one.name] = value
        return chances, action

    def read_all(self, key, fields, into):
        named = zip(self.about[key] if isinstance(key, str) else key, fields, strict=True)
        return "".join(f"{into}.{name} = {self.read_one(one, key == 'controls')};\n" for name, one in named)

    @property
    def choices(self):
        pairs = zip(self.about["controls"], self.spec.controls, strict=True)
        return [(name, one) for name, one in pairs if isinstance(one, Choice)]

    @property
    def lists(self):
        return list(zip(self.about["lists"], self.about["items"], self.spec.lists, strict=True))


def type_of(one, is_control):
    if isinstance(one, Target):
        return "int"
    kind = type(one.values[0]) if isinstance(one, Choice) else int if one.whole else float
    return {bool: "bool", str: "string", int: "int" if is_control else "float", float: "float"}[kind]


class C(Typed):
    compiler = ("gcc", "-std=c99")

    def spell_word(self, one, value):
        return -1 if one.index(value) is None else codes(one)[one.index(value)]

    def hear_word(self, one, code):
        return one.values[list(codes(one)).index(code)]

    def read_one(self, one, is_control):
        return f"({type_of(one, is_control).replace('string', 'int')})next()"

    def build(self):
        n, spec, about = self.about["name"], self.spec, self.about
        lists = "".join(
            f"static {n}_{name}_item {name}_items[999]; seen.{name} = {name}_items;"
            f"seen.{name}_count = (int)next();"
            f"for (int i = 0; i < seen.{name}_count; i++)"
            f"{{ {self.read_all(own, items.fields, f'{name}_items[i]')} }}"
            for name, own, items in self.lists
        )
        legal = "".join(
            f"{type_of(one, True).replace('string', 'int')} {name}_values[99];"
            f"legal.{name}.values = {name}_values;"
            f"legal.{name}.count = (int)next();"
            f"for (int i = 0; i < legal.{name}.count; i++) {name}_values[i] = {self.read_one(one, True)};"
            for name, one in self.choices
        )
        chances = 'printf(",");'.join(
            f"show(chances.{name}, sizeof chances.{name} / 4);" for name in about["controls"]
        )
        drawn = ", ".join(f"(float)drawn.{name}" for name in about["controls"])
        source = f"""
            #include <stdio.h>
            #include <time.h>
            #include "{self.file.name}"
            static float next(void) {{ float x; return scanf("%f", &x) == 1 ? x : 0; }}
            static void show(const float *x, size_t n) {{
                for (size_t i = 0; i < n; i++) printf("%c%.9g", i ? ',' : '[', x[i]);
                printf("]");
            }}
            static {n}_t seats[2];
            static {n}_setup setup; static {n}_observation seen; static {n}_legal legal;
            static {n}_action action; static {n}_after after;
            int main(void) {{
                {self.read_all("setups", spec.setups, "setup")}
                for (int i = 0; i < 2; i++) {{
                    {n}_init(seats + i, {json.dumps(self.seat.player)}, {self.seat.number}, &setup, {SEED});
                    {f"{n}_set_strength(seats + i, {self.strength}f);" * bool(self.strength)}
                }}
                for (int left = (int)next(); left--;) {{
                    bool is_asked = next();
                    {self.read_all("observations", spec.observations, "seen")} {lists} {legal}
                    {self.read_all("controls", spec.controls, "action")}
                    if (is_asked) {{
                        {n}_chances chances = {n}_probabilities(seats, &seen, &legal);
                        {n}_action drawn = {n}_act(seats + 1, &seen, &legal);
                        float values[] = {{ {drawn} }};
                        printf("["); {chances} puts("]"); show(values, sizeof values / 4); puts("");
                    }}
                    {n}_watch(seats, &seen, &action);
                    float reward = next();
                    {self.read_all("afters", spec.afters, "after")}
                    {n}_outcome(seats, reward, &after);
                    for (int others = (int)next(); others--;) {{
                        int other = (int)next();
                        {self.read_all("controls", spec.controls, "action")}
                        {n}_other(seats, other, &action);
                    }}
                }}
                for (int lap = 0; lap < {LAPS}; lap++) {{
                    clock_t start = clock();
                    for (int i = 0; i < {self.repeats}; i++) {n}_act(seats, &seen, NULL);
                    printf("lap %f\\n", 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC);
                }}
            }}"""
        (main := self.file.with_name("main.c")).write_text(source)
        checks = ["-O2"] if self.repeats else ["-fsanitize=address,undefined", "-fno-sanitize-recover"]
        strict = "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wno-misleading-indentation"
        run(*self.compiler, *strict, *checks, main, "-o", main.with_suffix(""), "-lm")
        return [main.with_suffix("")]


class Cpp(C):
    compiler = ("g++", "-std=c++11", "-x", "c++")


class CSharp(Typed):
    def spell_word(self, one, value):
        return value or ""

    def hear_word(self, one, word):
        return word

    def read_one(self, one, is_control):
        return {
            "string": "Console.ReadLine()",
            "bool": "Next() == 1",
            "int": "(int)Next()",
            "float": "Next()",
        }[type_of(one, is_control)]

    def build(self):
        n, spec, about = self.about["name"], self.spec, self.about
        lists = "".join(
            f"seen.{name}.Clear(); for (int i = (int)Next(); i > 0; i--) {{ var item = new {n}.{name}Item();"
            f"{self.read_all(own, items.fields, 'item')} seen.{name}.Add(item); }}"
            for name, own, items in self.lists
        )
        legal = "".join(
            f"legal.{name}.Clear(); for (int i = (int)Next(); i > 0; i--)"
            f"legal.{name}.Add({self.read_one(one, True)});"
            for name, one in self.choices
        )
        chances = ", ".join(f"Show(chances.{name}.Cast<object>().ToArray())" for name in about["controls"])
        drawn = ", ".join(f"drawn.{name}" for name in about["controls"])
        source = f"""
            using System; using System.Globalization; using System.Linq;
            static class Driver {{
                static CultureInfo plain = CultureInfo.InvariantCulture;
                static float Next() {{ return float.Parse(Console.ReadLine(), plain); }}
                static string Spell(object x) {{
                    return x is string ? "\\"" + x + "\\"" : Convert.ToDouble(x).ToString("R", plain);
                }}
                static string Show(params object[] all) {{
                    return "[" + string.Join(",", all.Select(Spell)) + "]";
                }}
                static void Main() {{
                    var setup = new {n}.Setup(); var seen = new {n}.Observation();
                    var legal = new {n}.Legal();
                    var action = new {n}.Controls(); var after = new {n}.After();
                    {self.read_all("setups", spec.setups, "setup")}
                    var seats = new {n}[2];
                    for (int i = 0; i < 2; i++) {{
                        seats[i] = new {n}({json.dumps(self.seat.player)}, {self.seat.number}, setup, {SEED});
                        {f"seats[i].Strength = {self.strength}f;" * bool(self.strength)}
                    }}
                    for (int left = (int)Next(); left > 0; left--) {{
                        bool isAsked = Next() == 1;
                        {self.read_all("observations", spec.observations, "seen")} {lists} {legal}
                        {self.read_all("controls", spec.controls, "action")}
                        if (isAsked) {{
                            var chances = seats[0].Probabilities(seen, legal);
                            var drawn = seats[1].Act(seen, legal);
                            Console.WriteLine("[" + string.Join(",", new[] {{ {chances} }}) + "]");
                            Console.WriteLine(Show({drawn}));
                        }}
                        seats[0].Watch(seen, action);
                        float reward = Next();
                        {self.read_all("afters", spec.afters, "after")}
                        seats[0].Outcome(reward, after);
                        for (int others = (int)Next(); others > 0; others--) {{
                            int other = (int)Next();
                            {self.read_all("controls", spec.controls, "action")}
                            seats[0].Other(other, action);
                        }}
                    }}
                    for (int lap = 0; lap < {LAPS}; lap++) {{
                        var watch = System.Diagnostics.Stopwatch.StartNew();
                        for (int i = 0; i < {self.repeats}; i++) seats[0].Act(seen);
                        Console.WriteLine("lap " + Spell(1000 * watch.Elapsed.TotalMilliseconds));
                    }}
                    long before = GC.GetAllocatedBytesForCurrentThread();
                    for (int i = 0; i < 20; i++) {{ seats[1].Act(seen, legal); seats[1].Outcome(1, after); }}
                    if (GC.GetAllocatedBytesForCurrentThread() > before) throw new Exception("It allocates.");
                }}
            }}"""
        (main := self.file.with_name("Driver.cs")).write_text(source)
        run(
            "mcs",
            "-optimize",
            "-langversion:4",
            "-warnaserror",
            f"-out:{main.with_suffix('.exe')}",
            main,
            self.file,
        )
        return ["mono", main.with_suffix(".exe")]


class GDScript(Driver):
    """It is given the records as they were logged."""

    def play(self, moments):
        folder, seat = self.file.parent, self.seat
        match = {"setup": dict(seat.setup), "moments": list(map(vars, moments))}
        (folder / "match.json").write_text(json.dumps(match))
        (folder / "project.godot").write_text("config_version=4\n")
        (folder / "driver.gd").write_text(f"""extends SceneTree
func _init():
    var file = File.new()
    file.open("res://match.json", File.READ)
    var given = parse_json(file.get_as_text())
    var seats = []
    for i in 2:
        var kind = load("res://{self.file.name}")
        seats.append(kind.new({json.dumps(seat.player)}, {seat.number}, given["setup"], {SEED}))
        {f"seats[i].strength = {self.strength}" * bool(self.strength)}
    for moment in given["moments"]:
        if moment["is_asked"]:
            var chances = []
            for own in seats[0].probabilities(moment["observation"], moment["legal"]).values():
                chances.append([own.keys(), own.values()])
            print("said ", to_json([chances, seats[1].act(moment["observation"], moment["legal"])]))
        seats[0].watch(moment["observation"], moment["action"])
        seats[0].outcome(moment["reward"], moment["after"], moment["others"])
    for lap in {LAPS}:
        var start = OS.get_ticks_usec()
        for i in {self.repeats}:
            seats[0].act(given["moments"][-1]["observation"])
        print("lap ", OS.get_ticks_usec() - start)
    quit()
""")
        lines = self._run("godot3-server", "--path", folder, "--quit", "-s", "driver.gd")
        said = [json.loads(line[5:]) for line in lines if line.startswith("said ")]
        return [self._hear(*each) for each in said]

    def _hear(self, chances, action):
        pairs = zip(self.spec.controls, chances, strict=True)
        chances = [dict(zip(*own, strict=True)) if isinstance(one, Target) else own[1] for one, own in pairs]
        values = self.spec.shapes["act"].read(action, self.seat.number).values
        return chances, {name: values.get(name) for name in self.spec.names("act")}


DRIVERS = {"c": C, "c++": Cpp, "csharp": CSharp, "gdscript": GDScript}
