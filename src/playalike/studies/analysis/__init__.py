"""From a study's answers to its results."""
