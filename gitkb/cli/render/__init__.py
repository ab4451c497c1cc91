"""Views as lines for people. Scripts should read `--json`, which is what stays stable."""
