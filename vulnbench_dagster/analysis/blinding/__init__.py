"""Shows a target to detectors without the comments and names that give its labels away."""
