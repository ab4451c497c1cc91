"""Lenses: the catalog, the router that picks them for a change, and the checks that they run."""
