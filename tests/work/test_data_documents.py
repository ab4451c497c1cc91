"""Text and data files in a documents folder, and `save`."""

from gitkb.api import documents, workspaces
from tests.cards.team import dev, lead, solo  # noqa: F401
from tests.world import aws_key

FOLDER = ".gitkb/docs/app"
FILES = {
    "notes.txt": "  aardvark\t\n\n",
    "data/limits.json": '{"bandicoot": 1}',
    "settings.yaml": "---\ndescription: capybara\n---\nb: 2\n",
    "prices.csv": 'name,price\n"dormouse, small",3\n',
}


def start(member):
    member.api().workspaces.create("app", "App")
    member.call(workspaces.start, "app")
    member.api().documents.sync()


def test_data_files_are_kept_exactly_and_found_in_another_clone(lead, dev):  # noqa: F811
    start(lead)
    lead.at(FOLDER).write(FILES)
    assert lead.json("save")["folders"][0]["recorded"] == sorted(FILES)
    lead.api().sync()
    dev.api().sync()

    dev.call(documents.sync, workspace="app")

    assert {name: (dev.path / FOLDER / name).read_text() for name in FILES} == FILES
    for word, name in zip(("aardvark", "bandicoot", "capybara", "dormouse"), FILES, strict=True):
        assert [found["path"] for found in dev.json("search", word)] == [name]


def test_the_other_version_of_a_data_file_keeps_its_ending(solo):  # noqa: F811
    start(solo)
    solo.call(documents.write, "a.csv", "one\n")
    solo.at(FOLDER).write({"a.csv": "two\n"})
    solo.call(documents.write, "a.csv", "three\n")

    (copy,) = solo.api().documents.save()[0].conflicts

    assert {path.read_text() for path in (solo.path / FOLDER).glob("*.csv")} == {"two\n", "three\n"}
    assert copy.startswith("a.conflict-")


def test_a_name_that_once_gained_an_ending_still_means_that_document(solo):  # noqa: F811
    start(solo)
    solo.call(documents.write, "notes.txt.md", "Old")

    solo.call(documents.write, "notes.txt", "New")

    assert [(x.path, x.text) for x in solo.call(documents.list_documents)] == [
        ("notes.txt.md", "New")
    ]
    assert solo.call(documents.get, "notes.txt").text == "New"


def test_save_with_no_folder_writes_nothing_and_says_so(solo):  # noqa: F811
    before = solo.tip()

    assert (
        solo.kb("save").out == "No document has been edited.\nEverything else is saved already.\n"
    )
    assert solo.tip() == before


def test_save_covers_a_workspace_that_is_not_the_active_one(solo):  # noqa: F811
    start(solo)
    solo.api().workspaces.create("other", "Other")
    solo.call(workspaces.start, "other")
    solo.at(FOLDER).write({"a.txt": "Kept\n", "key.json": f'{{"id": "{aws_key()}"}}'})

    said = solo.kb("save", code=1).out

    assert "recorded   a.txt" in said and "key.json: it holds a secret" in said
