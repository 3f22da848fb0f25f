"""Pages that are served on loopback."""
