"""What is known about code and weaknesses before any detector runs."""
