"""Score cards, recurring weaknesses, and improvements to instructions."""
