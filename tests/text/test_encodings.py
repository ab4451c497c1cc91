"""Text that is stored is right or refused, and a check reads a file in any encoding."""

import json
import sys

import pytest

from gitkb import config
from gitkb.api import checks
from gitkb.text import decode, is_binary
from gitkb.text.saved import read_text
from tests.world import aws_key

RUSSIAN = "Мы храним цены в копейках"
UNREADABLE = {
    "stray byte": "Café au lait".encode() + b"\x92",
    "stray bytes after a mark": "plain".encode("utf-8-sig") + b"\x92 and \x92",
    "Windows-1251": RUSSIAN.encode("cp1251"),
    "one word of Windows-1251": "Да".encode("cp1251"),
    "Windows-1251 among English": ("Fix the page.\n" * 400 + RUSSIAN).encode("cp1251"),
    "Windows-1250": "Zażółć gęślą jaźń".encode("cp1250"),
    "Shift JIS": "日本語のテキストです。".encode("shift_jis"),
    "UTF-16 that is cut short": "Café".encode("utf-16")[:-1],
}
WESTERN = ["café", "Müller", "it\u2019s", "Hyvää päivää", "x © 2020 ®", "Þú ert þá á Íslandi í ár"]


@pytest.mark.parametrize("name", UNREADABLE)
def test_text_in_another_encoding_is_refused_with_the_cause(repo, name):
    repo.write({"note.txt": UNREADABLE[name]})
    refused = repo.kb("add", "fact", "x", "-F", "note.txt", code=2)
    assert "encoding" in refused.err
    assert "save it as UTF-8" in refused.err


@pytest.mark.parametrize("text", WESTERN)
def test_short_windows_1252_is_read(text):
    assert read_text(text.encode("cp1252"), "note.txt") == text


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
)
@pytest.mark.parametrize("text", ["hi", "“Café” au lait\nand more", "Да: one of two\n"])
def test_unicode_is_read_with_or_without_a_mark(encoding, text):
    assert read_text(text.encode(encoding), "note.txt") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["", "\x1b[0m\x01\x02é", "Ã©→❌✅│┤", "<meta charset=koi8-r>é"])
def test_unicode_is_read_however_unlike_prose_it_is(encoding, text):
    assert read_text(text.encode(encoding), "note.txt") == text


def test_an_import_names_the_line_that_cannot_be_read(repo):
    repo.write({"cards.csv": f"title,status\nOne,open\n{RUSSIAN},open\n".encode("cp1251")})
    assert "line 3" in repo.kb("import", "csv", "cards.csv", code=2).err
    assert repo.json("card", "list") == []


def test_json_lines_in_another_encoding_are_not_imported(repo):
    row = json.dumps({"kind": "fact", "text": RUSSIAN}, ensure_ascii=False)
    repo.write({"facts.jsonl": row.encode("cp1251")})
    assert "encoding" in repo.kb("import", "jsonl", "facts.jsonl", code=2).err


def test_a_stray_byte_does_not_change_the_rest_of_what_a_check_reads():
    assert decode("naïve\r\n".encode() + b"caf\xe9") == "naïve\ncafé"


@pytest.mark.parametrize("start", [b"#\0\n", b"\0asm\1\0\0\0" + b"\0" * 40])
def test_a_zero_byte_near_the_start_is_not_taken_for_utf_16(start):
    data = start + aws_key().encode()
    assert is_binary(data)
    assert aws_key() in decode(data)


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "utf-16", "utf-16-le"])
def test_a_source_file_in_any_encoding_is_checked(repo, encoding):
    repo.stage({"notes.txt": f"{RUSSIAN}\nkey = '{aws_key()}'\n".encode(encoding)})
    findings = repo.json("check", code=1)["findings"]
    assert [(each["rule"], each["line"]) for each in findings] == [("aws-access-key", 2)]


def test_a_source_file_in_another_encoding_can_be_committed(repo):
    repo.stage({"app.py": f"# {RUSSIAN}\nname = '{RUSSIAN}'\n".encode("cp1251")})
    report = repo.call(checks.check)
    assert (report.outcome, report.skipped) == ("clean", ())


@pytest.mark.parametrize("command", [["check"], ["add", "fact", "x", "-F", "note.txt"]])
def test_checks_and_ordinary_writes_do_not_load_the_detector(repo, command):
    repo.stage({"note.txt": "café", "old.txt": RUSSIAN.encode("cp1251"), "logo.png": b"\x89P\0\0"})
    imports = repo.run(sys.executable, "-X", "importtime", "-m", "gitkb", *command).err
    assert "gitkb.text" in imports
    assert "charset_normalizer" not in imports


def test_a_document_in_another_encoding_is_skipped_and_left_as_it_is(repo):
    repo.kb("work", "create", "notes", "Notes")
    folder = repo.path / repo.json("-w", "notes", "doc", "sync")["folder"]
    (folder / "plan.md").write_bytes(RUSSIAN.encode("cp1251"))
    assert "encoding" in repo.json("-w", "notes", "doc", "sync", code=None)["skipped"]["plan.md"]
    assert (folder / "plan.md").read_bytes() == RUSSIAN.encode("cp1251")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_tracked_config_loads_in_the_encodings_that_editors_save(encoding):
    content = "verify: ['make café']\n"
    assert config.parse(content.encode(encoding)) == config.parse(content.encode())
