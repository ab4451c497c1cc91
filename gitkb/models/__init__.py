"""Asking a model, through a harness, an endpoint or a command."""
