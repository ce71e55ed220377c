"""Specs, plays, agents, games and the match loop: what every other part builds on."""
