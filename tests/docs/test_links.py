import re

from tests.docs.examples import PAGES, read
from tests.world import PROJECT


def test_links_between_pages_lead_somewhere():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}

    broken = []
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", read(page))
        for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = (PROJECT / page).parent / name if name else PROJECT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page, name, anchor))
    assert not broken
