"""Whose play is this? Fingerprints of accounts, and the likelihood of play under each clone."""

from playalike.judge.identity.fingerprints import compare_fingerprints
from playalike.judge.identity.identification import identify, trace_by_likelihood
from playalike.judge.identity.tracing import trace_by_fingerprint

__all__ = ["compare_fingerprints", "identify", "trace_by_fingerprint", "trace_by_likelihood"]
