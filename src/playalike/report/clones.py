"""The page that says how good each clone is."""

from playalike.clones.quality import Quality
from playalike.report.page import render_fragment
from playalike.report.verdict import verdict


def render(quality: Quality) -> str:
    return render_fragment("clones/page.html", verdict=verdict(quality))
