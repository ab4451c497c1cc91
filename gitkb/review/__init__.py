"""Lens review by a model, and what people decide about it.

`material` reads a change, `prompts` puts it to the lenses, `asking` sends those or `packets` hands
them over, `results` checks the answers against the change, and `synthesis` makes the report.
`standing` reads a card's reports back. `readiness` and `plans` come before the work.
"""
