"""The operator shell in a browser."""
