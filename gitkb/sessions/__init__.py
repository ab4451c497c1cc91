"""Runs of an agent: their status, their workspaces, and what they may see."""
