"""What asks questions in a terminal."""
