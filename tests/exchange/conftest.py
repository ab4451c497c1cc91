import json
import os
import shutil
from pathlib import Path

import pytest

from gitkb.exchange import exporting, importing, lossless, vocabulary
from gitkb.exchange.items import ImportRequest
from tests.saved_folder import SavedFolder


class ImportPlace:
    """A repository with a store, imported into within this process."""

    def __init__(self, clone):
        self.clone, self.path, self.write = clone, clone.path, clone.write
        self.store = clone.store()

    def bring(self, name, path, content=None, agent=False, **settings):
        """Import a path, or `content` (text, bytes, or rows of JSON) saved there first."""
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        if content is not None:
            self.write({path: content})
        store = self.clone.store() if agent else self.store
        store.actor = store.actor._replace(session="agent-1" if agent else None)
        settings["statuses"] = vocabulary.status_choices(settings.get("statuses", {}))
        request = ImportRequest(store, name, str(self.path / path), store.repo, **settings)
        summary = importing.run(request)
        self.store.refresh()
        return Outcome(summary)

    def by(self, field, kind=None):
        return {record.fields.get(field): record for record in self.store.select(kind)}

    def one(self, kind=None):
        (record,) = self.store.select(kind)
        return record

    def edit(self, record, action="edit", **values):
        return self.store.put(record.change(action, values))

    def exported(self, **scope):
        return "".join(lossless.lines(self.store, exporting.select(self.store, **scope)))


class Outcome:
    def __init__(self, summary):
        counts = [summary.counts[name] for name in ("created", "updated", "unchanged")]
        self.counts = (*counts, len(summary.skipped))
        self.skipped = {_where(skip.place): skip.cause for skip in summary.skipped}
        self.failed = [skip for skip in summary.skipped if not skip.expected]
        self.notes = "\n".join(f"{_where(note.place)}: {note.cause}" for note in summary.notes)
        self.warnings = "\n".join(note.cause for note in summary.notes if note.is_warning)
        self.overview = summary.overview


def _where(place):
    return f"{Path(place.file).name}:{place.line}"


@pytest.fixture
def new_place(world, templates):
    """Makes repositories with an empty store, by copying the first that was made."""
    if "desk" not in templates:
        first = world.repo("desk")
        first.store().create()
        shutil.rmtree(first.path / ".git/hooks")
        templates["desk"] = SavedFolder(first.path)

    def make():
        name = f"desk-{os.urandom(4).hex()}"
        templates["desk"].write(world.root / name)
        config = world.root / name / ".git/config"
        config.write_text(config.read_text().replace("desk@", f"{name}@"))
        return ImportPlace(world.here.at(name))

    return make


@pytest.fixture
def here(new_place):
    return new_place()


@pytest.fixture(params=["utf-8-sig", "utf-16", "cp1252"])
def resaved(request):
    """Text as a Windows editor saves it."""
    return lambda text: text.replace("\n", "\r\n").encode(request.param)
