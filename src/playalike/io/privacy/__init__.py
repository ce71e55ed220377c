"""Finding, renaming and erasing the people in a log."""
