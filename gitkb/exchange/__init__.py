"""Bringing records in from elsewhere."""
