"""Says whether a result is worse than its baseline, for a build to fail on."""
