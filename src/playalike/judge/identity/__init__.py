"""Whose play is this? Fingerprints of accounts, and the likelihood of play under each clone."""

from playalike.judge.identity.comparison import fingerprints
from playalike.judge.identity.naming import identify, resemblance_by_likelihood
from playalike.judge.identity.tracing import resemblance

__all__ = ["fingerprints", "identify", "resemblance", "resemblance_by_likelihood"]
