"""Tracker sync."""

from gitkb.cli.call import Group

tracker = Group("tracker", help="Keep cards in step with GitHub or Gitea issues.")
