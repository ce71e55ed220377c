import gc
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from needs import needed
from playwright.sync_api import sync_playwright
from xla import briefly

# The workers fill the cores, so BLAS's and XLA's own threads would only spin. This precedes importing either.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "NPROC": "1"}

from playalike.core.jit.background import Tiers
from playalike.live.solo import sitting

SHARED = Path(__file__).resolve().parents[2] / "shared"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Each window would load two pages for its address bar, at twice the cost of the rest of it.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    # That replaces Playwright's own list, so these are repeated from it.
    "AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,"
    "PaintHolding,PreconnectToSearch,ThirdPartyStoragePartitioning,AvoidCorsURLLoaderRestartOnRedirect",
]

# Property tests draw the same examples on every run, and do not fail for a slow machine.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
# Hypothesis also draws the literals of whichever of our modules are imported, which depends on the tests
# that ran before. It has no setting for that.
providers._get_local_constants = providers.Constants

# Tests wait for the compiler, so that which code they run does not depend on the clock or on the cache.
# The plain path has tests of its own.
Tiers.is_eager = True
sitting.REHEARSAL_SECONDS = None


def pytest_collection_finish():
    """Each full collection of garbage would otherwise go through all that has been imported."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="module")
def brief_training():
    with briefly():
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which is not part of the repository."""
    needed((SHARED / "data").is_dir(), "the real data sets in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def samples():
    """The folder of other tools' real files, which is not part of the repository either."""
    needed((SHARED / "formats").is_dir(), "the sample files in ../shared/formats")
    return SHARED / "formats"


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a playalike command in this process."""
    import playalike.cli

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["playalike", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            playalike.cli.run()
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    chromium = needed(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    """A tab. The test fails on any error that it logs, and on any request beyond loopback."""
    tab, trouble = browser.new_page(viewport={"width": 1280, "height": 800}), []
    tab.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    tab.on("pageerror", lambda error: trouble.append(str(error)))
    tab.on("request", lambda request: "//127.0.0.1:" in request.url or trouble.append(request.url))
    yield tab
    tab.close()
    assert trouble == []
