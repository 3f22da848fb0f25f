"""Has people decide what detectors claim, each claim once."""
