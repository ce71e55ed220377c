"""The desk behind a WebSocket, for game servers in any language."""
