"""Our own games, hosted for several people in their own browsers."""
