"""Specs, plays, agents and games: what every other part builds on."""
