"""The ways of cloning that come with playalike."""
