"""A bot is improved against the detector, which is retrained once it is fooled, and so on."""
