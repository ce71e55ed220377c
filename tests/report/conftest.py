import pytest

from playalike.report import clones


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report in Chromium. The test then fails on any error, warning or request of the page."""
    path = tmp_path / "report.html"
    page = browser.new_page()
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def open_report(result, width=1200, render=clones.render, fake_clock=False):
        if fake_clock:
            page.clock.install()
        path.write_text(render(result), encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert trouble == []
