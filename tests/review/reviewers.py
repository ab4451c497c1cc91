"""A scripted reviewer, which finds the faults that it is told of wherever a prompt shows them."""

import json
import re
from pathlib import Path

import pytest

from gitkb.api import reviews
from gitkb.lenses.engine import LensChoice

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
GOOD = "def total(prices):\n    return sum(prices)\n"
BAD = "def total(prices):\n    return sum(prices[1:])\n"


def finding(**changes):
    return {
        "path": "src/cart.py",
        "line": 2,
        "quote": "sum(prices[1:])",
        "message": "The first price is left out of the total.",
        "scenario": "total([5]) gives 0.",
        "fix": "Sum the whole list.",
        "severity": "high",
        "preexisting": False,
        "decision": "",
        "lesson": "",
    } | changes


def result(lens, *findings, examined="src/cart.py", checklist=()):
    return {
        "lens": lens,
        "examined": [f"{examined}: all of it"] if examined else [],
        "findings": list(findings),
        "checklist": [
            {"item": number, "evidence": "it is plain to see", "status": status}
            for number, status in enumerate(checklist, 1)
        ],
        "verdict": "fail" if findings else "pass",
    }


def lenses_of(request):
    return re.findall(r"(?m)^## Lens: (\S+)$", request.text)


class Reviewer:
    def __init__(self, model):
        self.model = model
        self.faults = {"code-quality": [finding()]}  # reported when the prompt adds their code
        self.always = {}  # reported whatever the prompt shows
        self.checklists = {}
        self.failures = {}
        model.play(self.answer)

    @property
    def calls(self):
        return len(self.model.requests)

    def answer(self, request):
        lenses = lenses_of(request)
        if failure := next((self.failures[x] for x in lenses if x in self.failures), None):
            return failure
        path = re.search(r"(?m)^=== (.*?) \(", request.text)
        added = "\n".join(re.findall(r"(?m)^\+.*", request.text))
        results = []
        for lens in lenses:
            found = [each for each in self.faults.get(lens, ()) if each["quote"] in added]
            found += self.always.get(lens, ())
            checklist = self.checklists.get(lens, ["met"] * 6)
            whole = result(lens, *found, examined=path and path[1], checklist=checklist)
            results.append(whole if path else {"lens": lens, "checklist": whole["checklist"]})
        return {"results": results}


@pytest.fixture
def reviewer(model, monkeypatch):
    for key, value in {"RUNNER": "openai", "URL": model.url, "RETRIES": "0"}.items():
        monkeypatch.setenv(f"GITKB_MODEL_{key}", value)
    return Reviewer(model)


def planned(member, *flags):
    """A card that meets the definition of ready."""
    plan = ("-m", "Shoppers see a total.", "--criterion", "Every price counts", "--files", "src/**")
    return member.card("Total the cart", *plan, *flags)


def reviewed(member, name=None, *, only="", code=0, **options):
    """Have the model review a change, insist on the verdict's exit code, and return the report."""
    choice = LensChoice(only=only.split(",") if only else ())
    done = member.call(reviews.review, reviews.ReviewRequest(name, choice=choice), **options)
    assert done.packet is None and done.exit_code == code, done
    return done.to_json()


def verdicts(report):
    return {lens["id"]: lens["verdict"] for lens in report["lenses"]}


def draft(key, *needs):
    """A card as the model plans it."""
    return {
        "key": key,
        "title": f"Build the {key}",
        "description": f"Shoppers get the {key}.",
        "criteria": ["Every price counts"],
        "files": ["src/**"],
        "needs": list(needs),
        "risk": "low",
    }


def answer(packet, leave_out=(), **findings):
    """Write each lens's result where the packet says."""
    for lens, path in packet["results"].items():
        if lens not in leave_out:
            said = result(lens, *findings.get(lens, ()), checklist=["met"] * 6)
            Path(path).write_text(json.dumps(said))
