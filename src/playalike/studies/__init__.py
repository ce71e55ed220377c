"""Turing tests with people as the judges: from recordings to a link, and from answers to results."""
