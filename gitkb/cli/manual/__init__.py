"""The manual, made from the command tree: as data, as Markdown and as a man page."""
