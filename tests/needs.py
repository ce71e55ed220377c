import os

import pytest


def needed(found, what):
    """Skips the test if something is missing or, in a run that may skip nothing, fails it."""
    if not found:
        (pytest.fail if os.environ.get("PLAYALIKE_REQUIRE_ALL_TESTS") else pytest.skip)(f"needs {what}")
    return found
