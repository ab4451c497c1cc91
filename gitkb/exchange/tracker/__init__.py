"""Keeping cards in step with the issues of GitHub or Gitea."""
