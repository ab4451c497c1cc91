"""Finding the right records: search, recall, why, and whether a record still holds."""
