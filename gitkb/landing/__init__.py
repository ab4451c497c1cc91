"""Verification, the queue, and landing a card."""
