"""Guesses what the columns of an unfamiliar log are. A guess is only ever shown, never acted on.

`keys`, `controls` and `roles` guess from the names and values of the `columns`. `repair` tries the guess
on a sample, and `message` shows it as a `command`.
"""
