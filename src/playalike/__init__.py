"""Bots that play like your players."""
