"""External tools. Each runs on a snapshot of the checked files, never the work tree."""
