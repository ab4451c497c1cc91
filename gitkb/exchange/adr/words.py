"""The words that teams use for a status."""

import re

from gitkb.text import markdown

# In the order of a decision's life, so that the furthest of a status history wins.
WORDS = {
    "proposed": "proposed proposal draft pending in-review under-review review open wip rfc"
    " in-progress under-discussion vorgeschlagen entwurf proposé propuesto",
    "accepted": "accepted approved adopted decided agreed active implemented final done amended"
    " ratified akzeptiert angenommen accepté acceptée aceptado aceptada",
    "rejected": "rejected declined withdrawn abandoned not-accepted cancelled canceled won-t-do"
    " abgelehnt rejeté rechazado",
    "deprecated": "deprecated obsolete retired reverted outdated veraltet obsolète obsoleto",
    "superseded": "superseded superceded replaced obsoleted",
}
# What may follow such a word, as a slug. `Rejected options are…` states no status.
AFTER_A_STATUS = re.compile(r"(?:$|\d|(?:by|on|in|with|as|since|see|at|adr|because|due)-)")


def is_status(text: str) -> bool:
    slug = f"{markdown.slug(text)}-"
    known = (word for each in WORDS.values() for word in each.split())
    return any(slug.startswith(f"{w}-") and AFTER_A_STATUS.match(slug, len(w) + 1) for w in known)
