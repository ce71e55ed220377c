"""Between the log form of values and the array form."""
