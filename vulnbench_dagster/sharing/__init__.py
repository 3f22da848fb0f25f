"""Results that leave a workspace: in a bundle, or for good."""
