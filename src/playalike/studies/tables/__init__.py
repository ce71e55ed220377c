"""A study's answers in files: our own export, and tables that were gathered elsewhere."""
