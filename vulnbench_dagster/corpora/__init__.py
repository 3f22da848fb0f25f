"""Targets as they are on disk: their labels, their source files, and how the two fit."""
