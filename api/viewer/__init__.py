"""The viewer: static pages over the HTTP API, and how a browser is let in."""
