"""Cards, which hold the intent, and leases, which hold the authority to work."""
