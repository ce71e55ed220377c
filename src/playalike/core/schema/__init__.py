"""What a spec or a game declares besides its fields: nesting, lists, geometry, senses and tells."""
