"""Lens review by a model, and its synthesis."""
