"""Workspaces, with their journals and documents."""
