"""Entries, the areas that they are filed under, and decisions."""
