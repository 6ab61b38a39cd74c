"""Labelling for other programs: over HTTP, over a WebSocket, or line by line."""
