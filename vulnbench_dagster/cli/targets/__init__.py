"""Carries out `vulnbench targets`."""
