"""Measure vulnerability detectors: scanners, language models and hybrids."""
