"""Workflows that join several packages. What serves one package lives in that package."""
