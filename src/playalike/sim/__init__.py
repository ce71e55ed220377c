"""Playing matches: the loop, replay, conformance, pictures and adapters."""
