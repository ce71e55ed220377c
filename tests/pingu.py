"""Provenance as another tool would write it."""

from xml.sax.saxutils import escape


def tags(**texts):
    return "".join(f"<{tag}>{escape(str(text))}</{tag}>" for tag, text in texts.items())


def vertex(name, sort, label, date=0, **attributes):
    items = "".join(
        f"<attribute>{tags(name=key, value=text)}</attribute>" for key, text in attributes.items()
    )
    fields = tags(ID=name, type=sort, label=label, date=date)
    return f"<vertex>{fields}<attributes>{items}</attributes></vertex>\n"


def edge(source, relation, target, label="Neutral", value=""):
    fields = tags(ID=f"{source}-{relation}-{target}", type=relation, label=label, value=value)
    return f"<edge>{fields}{tags(sourceID=source, targetID=target)}</edge>\n"


def act(name, agent, label, date=0, **attributes):
    return vertex(name, "Activity", label, date, **attributes) + edge(name, "WasAssociatedWith", agent)


def graph(*parts):
    return f"<provenancedata>\n{''.join(parts)}</provenancedata>\n"


FIGHT = graph(
    vertex("hero", "Agent", "Player", Health=100, ObjectID=1, ObjectTag="Player"),
    vertex("orc", "Agent", "Orc", Health=30, ObjectID=2, ObjectTag="Enemy"),
    vertex("potion", "Entity", "Potion"),
    act("walk", "hero", "Walking", "0,5", Health=100, Speed="(0,8, -1,5E-02)", ObjectID=1),
    act("growl", "orc", "Growling", "0,5", Health=30, ObjectID=2),
    act("hurt", "orc", "Taking Hit", 2, Health="17,5", ObjectID=2),
    act("shoot", "hero", "Shooting", 2, Health=90, Speed="(0,0, 2,0)", ObjectID=1),
    act("drink", "hero", "Drinking", 3, Health=95, ObjectID=1),
    edge("hurt", "WasInfluencedBy", "shoot", "Damage", "-12,5"),
    edge("hurt", "WasInfluencedBy", "growl", "Damage", "+1"),
    edge("drink", "WasInfluencedBy", "potion", "Healing", 5),
)
