"""Finds the logs among the files that a user names, and hands each to the reader of its format."""
