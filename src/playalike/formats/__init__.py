"""Logs in, flat tables out."""
