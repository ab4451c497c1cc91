"""The memory, work board and review gate of a team, kept in its git repository."""
