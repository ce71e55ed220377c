"""A participant in a real browser, who knows only what the page shows and notes what they answered."""

import re
from contextlib import closing, contextmanager
from random import Random

from playwright.sync_api import expect

from playalike.studies.collecting import collect_answers
from playalike.studies.study import Study

PATIENCE = 60_000
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
_QUESTIONS = """() => [...document.querySelectorAll(".question")].map((question) => ({
    name: question.dataset.name,
    form: question.classList[1],
    text: question.firstChild.textContent,
    options: [...question.querySelectorAll("[type=radio]")].map((radio) => radio.value),
}))"""
expect.set_options(timeout=PATIENCE)


@contextmanager
def profile(browser, **options):
    """A browser whose tabs share their storage. Calls may fail in it, but no script may."""
    errors = []
    with closing(browser.new_context(**options)) as context:
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda trouble: errors.append(trouble.error))
        yield context
    assert errors == []


def stored(served):
    """For each judge, the answers by page. A match's page is answered by the server."""
    with closing(Study.open(served.folder).store(writes=False)) as store:
        return {
            judge.name: {
                number: one.values
                for number, one in enumerate(store.answers(judge.name))
                if one.page.kind != "match"
            }
            for judge in store.judges()
        }


def tidy(served):
    study = Study.open(served.folder)
    with closing(study.store(writes=False)) as store:
        return collect_answers(study.plan, store)


class Participant:
    """With a mouse."""

    def __init__(self, tab, address):
        self.tab, self.given, self.kinds, self._dice = tab, {}, [], Random(1)
        tab.set_default_timeout(PATIENCE)
        tab.goto(address)

    @property
    def kind(self):
        return self.tab.get_attribute("body[data-kind]", "data-kind")

    @property
    def number(self):
        return int(self.tab.get_attribute("body[data-number]", "data-number"))

    def button(self, name):
        return self.tab.get_by_role("button", name=name, exact=True)

    def question(self, name):
        return self.tab.locator(f'.question[data-name="{name}"]')

    def press(self, control):
        control.click()

    def pick(self, name, value):
        self.press(self.question(name).get_by_role("radio", name=str(value), exact=True))

    def write(self, name, value):
        self.question(name).locator("input, textarea").fill(str(value))

    def look(self):
        """Called on every page and in every match, for whoever wants to check something of them all."""

    def watch(self):
        for clip in self.tab.locator(".clip").all():
            self.press(clip.locator(".toggle"))
            expect(clip).to_contain_text("Watched")

    def fill_in(self):
        values = self.choose_answers()
        for name, value in values.items():
            (self.write if self._is_typed[name] else self.pick)(name, value)
        return values

    def choose_answers(self):
        values, sorted_so_far, self._is_typed = {}, 0, {}
        for asked in self.tab.evaluate(_QUESTIONS):
            name, options = asked["name"], asked["options"]
            self._is_typed[name] = not options
            if not options:
                values[name] = self._dice.randint(18, 99) if asked["form"] == "number" else f"Café, {name}"
                continue
            if check := re.search(r'choose "(.*)"', asked["text"]):
                value = check[1]
            elif name.startswith(("pair-", "group-")):
                value = options[-(sorted_so_far := sorted_so_far + 1) % len(options)]
            else:
                value = options[0] if name == "consent" else self._dice.choice(options)
            values[name] = int(value) if asked["form"] == "scale" else value
        self.given[self.number] = values
        return values

    def go_on(self):
        number = self.number
        self.press(self.button("Continue"))
        self.arrives_at(number + 1)

    def arrives_at(self, number):
        expect(self.tab.locator("body")).to_have_attribute("data-number", str(number))

    def play(self):
        self.press(self.button("Play"))
        self.tab.wait_for_selector("body:is([data-scene=match], [data-scene=result])")
        self.look()
        while self.tab.locator("body").get_attribute("data-scene") != "result":
            self.act()
        self.look()
        self.press(self.button("Continue"))

    def act(self):
        self.tab.keyboard.press("p", delay=30)

    def go_to(self, goal):
        while (kind := self.kind) != goal:
            assert kind not in ("end", "refused"), self.tab.inner_text("main")
            self.kinds.append(kind)
            if kind == "match":
                # A browser that is starved of time seems absent, and is then asked to play again.
                assert self.kinds.count(kind) < 20, "no match is counted"
                self.play()
                continue
            self.complete_page()
        return self

    def complete_page(self):
        self.watch()
        self.fill_in()
        self.look()
        self.go_on()

    def finish(self):
        """Gives their code."""
        self.go_to("end").look()
        return self.tab.inner_text("#code")


class Hurried(Participant):
    """Passes the pages on the way to a goal by script, which saves a round trip for every control."""

    _COMPLETE = """async (values) => {
        const until = async (holds) => {
            for (let tries = 0; !holds(); tries++) {
                if (tries > 10000) throw Error(`It never came true that ${holds}`);
                await new Promise((resolve) => setTimeout(resolve, 5));
            }
        };
        for (const clip of document.querySelectorAll(".clip")) {
            await until(() => clip.classList.contains("ready"));
            clip.querySelector(".toggle").click();
            await until(() => clip.querySelector(".watched"));
        }
        for (const [name, value] of Object.entries(values)) {
            const fields = [...document.querySelectorAll(`[data-name="${name}"] :is(input, textarea)`)];
            if (fields[0].type === "radio") fields.find((radio) => radio.value === `${value}`).click();
            else Object.assign(fields[0], { value }).dispatchEvent(new Event("input", { bubbles: true }));
        }
        const number = document.body.dataset.number;
        document.querySelector(".actions .main").click();
        await until(() => document.body.dataset.number !== number);
    }"""

    def complete_page(self):
        self.tab.evaluate(self._COMPLETE, self.choose_answers())


class Typist(Participant):
    """With nothing but keys."""

    def _reach(self, control):
        expect(control.first).to_be_enabled()
        for _ in range(200):
            if control.evaluate_all("(controls) => controls.includes(document.activeElement)"):
                return
            self.tab.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {control}")

    def press(self, control):
        self._reach(control)
        self.tab.keyboard.press("Enter")

    def pick(self, name, value):
        self._reach(self.question(name).get_by_role("radio"))
        self.tab.keyboard.press("Space")
        for _ in range(11):
            if self.tab.evaluate("document.activeElement.value") != str(value):
                self.tab.keyboard.press("ArrowRight")

    def write(self, name, value):
        self._reach(self.question(name).locator("input, textarea"))
        self.tab.keyboard.type(str(value))

    def arrives_at(self, number):
        super().arrives_at(number)
        expect(self.tab.locator("h1")).to_be_focused()


class Thumb(Participant):
    """On a phone, where every page has to fit and every control has to be easy to hit."""

    _TOO_SMALL = """() => [...document.querySelectorAll("button, .picks label, textarea")]
        .filter((one) => one.checkVisibility() && (one.offsetHeight < 44 || one.offsetWidth < 40))
        .map((one) => one.textContent)"""

    def press(self, control):
        control.tap()

    def act(self):
        if box := self.tab.locator("#keys button").first.bounding_box():
            self.tab.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def look(self):
        assert self.tab.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
        assert self.tab.evaluate(self._TOO_SMALL) == []
        assert "playalike" not in self.tab.content().lower()
