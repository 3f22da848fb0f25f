"""What assets are given: the launch, and the Dagster instance that records them."""
