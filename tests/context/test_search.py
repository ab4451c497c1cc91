import contextlib
import importlib.util
import json

import pytest

from gitkb.api import documents, entries, imports, search, workspaces
from gitkb.api.opening import open_kb
from gitkb.context.recall import Cue, recall
from gitkb.context.statuses import EntryStatuses
from tests.world import MODEL

NOTES = {
    "dns": ("fact", "DNS uses CoreDNS with zone forwarding"),
    "nat": ("gotcha", "The NAT gateway drops idle connections"),
    "nat-fact": ("fact", "Each subnet has one NAT"),
    "camel": ("pattern", "Call parseHttpHeader before routing"),
    "snake": ("fact", "The retry_budget lives in src/net/backoff.py"),
    "accent": ("fact", "Le café est fermé à Zürich"),
    "chinese": ("fact", "数据库连接池的大小是十"),
    "japanese": ("fact", "デプロイは金曜日に行わない"),
    "long": ("fact", "Kubernetes configuration is generated nightly"),
}


@pytest.fixture
def known(repo):
    rows = (
        {"kind": kind, "area": "ops", "text": text, "source": key}
        for key, (kind, text) in NOTES.items()
    )
    repo.kb("import", "jsonl", "-", stdin="\n".join(map(json.dumps, rows)))
    return repo


@pytest.fixture
def kb(known):
    with contextlib.closing(open_kb(folder=str(known.path))) as opened:
        yield opened


def found(kb, query):
    return [hit.to_json()["source"] for hit in search.search(kb, query)]


def test_questions_are_taken_as_people_type_them(kb):
    expected = {
        "What DNS setup do we use?": "dns",
        "known issues with NAT?": "nat",
        "forwarded zones": "dns",
        "parse http header": "camel",
        "parse_http_header": "camel",
        "parsehttpheader": "camel",
        "retryBudget": "snake",
        "net/backoff.py": "snake",
        "cafe zurich": "accent",
        "cafe\u0301": "accent",
        "连接池": "chinese",
        "数据库的大小": "chinese",
        "金曜日のデプロイ": "japanese",
        "池": "chinese",
        "kube": "long",
        "configurat": "long",
        "k8s": "long",
        "gatway": "nat",
        "Kuberentes": "long",
        "nightlu": "long",
    }
    assert {query: (found(kb, query) or [None])[0] for query in expected} == expected
    assert found(kb, "banana bread recipe") == []


def test_no_query_is_an_error(known, kb):
    for query in (
        '"DNS',
        "DNS AND",
        "NOT DNS",
        "-DNS",
        "DNS*",
        "text:DNS",
        "NEAR(DNS",
        "^DNS +",
        "DNS\0",
        "DNS \udcff",
    ):
        assert found(kb, query)[0] == "dns", query
    for query in ("", '"', "*", "()", "the", "OR", "\u0301", "🙂", "x " * 5000, "a" * 5000):
        assert isinstance(found(kb, query), list)
    for words in (["-dns"], ["--dns-zone", "-n1"]):
        assert known.json("search", *words)[0]["source"] == "dns"
    assert "--kind" in known.kb("search", "dns", "--knid", "fact", code=2).err


def test_every_kind_is_searched_filtered_and_highlighted(repo):
    repo.call(workspaces.create, "app", "App")
    repo.call(workspaces.write_journal, "Tuned the cache", workspace="app")
    filled = "Filler words. " * 40 + "Caching comes last."
    repo.call(documents.write, "plan", filled, workspace="app")
    repo.card("Warm the cache", "--tags", "perf")
    repo.call(entries.decide, "Cache on the edge", area="cdn", session="agent-1")
    gone = repo.call(entries.add, "fact", "net", "The cache is cold").id

    def kinds(limit=10, **only):
        hits = repo.call(search.find, "cache", search.Only(**only), limit=limit)
        return sorted(hit.kind for hit in hits)

    assert kinds() == ["card", "decision", "document", "fact", "journal"]
    assert kinds(kinds=["docs", "journal"]) == kinds(workspace="app") == ["document", "journal"]
    assert kinds(area="cdn") == kinds(status="proposed") == kinds(author="agent-1") == ["decision"]
    assert kinds(tags=["perf"]) == kinds(status="planned") == ["card"]
    assert kinds(until="yesterday") == []
    assert len(kinds(since="yesterday", limit=2)) == 2
    flags = ("--kind", "docs,journal", "-w", "app", "--since", "yesterday", "--limit", "1")
    assert len(repo.json("search", "cache", *flags)) == 1
    (document,) = repo.json("search", "cache", "--kind", "document")
    assert [document["snippet"][a:b] for a, b in document["highlights"]] == ["Caching"]
    assert "\x1b[1;31mcache" in repo.kb("search", "cache", "--color=always").out
    repo.call(entries.edit, gone, text="The store is cold")
    assert "fact" not in kinds()
    assert repo.call(search.search, "store")[0].id == gone


def test_recall_prefers_specific_globs_and_linked_areas_and_gives_reasons(repo):
    for text, pattern in (
        ("file", "src/net/dns.py"),
        ("broad", "**"),
        ("folder", "src/net/**"),
        ("top", "src/**"),
    ):
        repo.call(entries.add, "fact", "net", text, files=[pattern])
    repo.call(entries.add, "fact", "db", "linked", files=["src/net/**"])
    repo.call(entries.add, "fact", "db", "tagged", tags=["Resolver"])
    repo.call(entries.add, "fact", "net", "newest", files=["src/net/**"])
    repo.call(workspaces.create, "app", "App", areas=["db"])
    recalled = repo.json(
        "recall", "--files", "src/net/dns.py", "--tags", "resolver", "-w", "app", "-n", "9"
    )
    assert [each["text"] for each in recalled] == [
        "file",
        "linked",
        "newest",
        "folder",
        "tagged",
        "top",
        "broad",
    ]
    assert recalled[1]["reasons"] == ["'src/net/**' covers src/net/dns.py", "in linked area db"]


def test_recall_leaves_out_what_no_longer_holds_and_what_is_unrelated(known):
    known.call(entries.decide, "Old gateway", files=["gw/**"])
    known.call(entries.decide, "New gateway", files=["gw/**"], supersedes=["ADR-1"])
    for change in ({"status": "rejected"}, {"zone": "archive"}):
        dead = known.call(entries.add, "fact", "net", "Dead gateway", files=["gw/**"])
        known.call(entries.edit, dead.id, **change)
    store = known.store()

    def titles(**cue):
        return [each.entry.headline for each in recall([store], Cue(**cue), EntryStatuses())]

    assert titles(paths=["gw/a.py"]) == ["New gateway"]
    assert titles(text="why do idle connections get dropped by the gateway") == [NOTES["nat"][1]]
    for text in (
        "write a poem about the zone of proximal development",
        "what is it",
        "thanks, carry on",
    ):
        assert titles(text=text, paths=["other.py"], areas=["ops"]) == []


def test_the_semantic_extra_finds_meaning_and_stays_off_the_hooks(known):
    if not MODEL.is_dir():
        pytest.skip("needs the embedding model; run 'make tools'")
    if not importlib.util.find_spec("onnxruntime"):
        pytest.skip("needs the semantic extra, which has no wheel for this Python")
    question = "which name server resolves hostnames"
    assert known.json("search", question) == []
    known.git("config", "kb.embeddings", MODEL)
    best = known.json("search", question)[0]
    assert best["source"] == "dns"
    assert known.json("search", "banana bread recipe") == []
    known.call(entries.edit, best["id"], text="Lunch is at noon")
    assert known.json("search", "when do we eat")[0]["source"] == "dns"
    known.stage({"app.py": "x = 1\n"})
    hook = ("gitkb", "hooks", "run", "pre-commit")
    imported = known.run(*hook, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "gitkb.lenses" in imported and "onnx" not in imported and "click" not in imported


def test_without_a_usable_model_search_says_so_and_uses_words(known):
    known.git("config", "kb.embeddings", known.path)
    result = known.kb("search", "dns")
    assert "CoreDNS" in result.out and "words only" in result.err


def test_a_load_that_doubles_the_store_leaves_its_words_in_one_segment(repo):
    for texts in (["Zones are forwarded"], ["Caches expire", "Retries back off", "Logs rotate"]):
        lines = (json.dumps({"kind": "fact", "area": "net", "text": text}) for text in texts)
        repo.write({"../rows.jsonl": "\n".join(lines)})
        repo.call(imports.run, "jsonl", "../rows.jsonl")
        assert repo.store().word_rows("SELECT count(DISTINCT segid) FROM words_idx") == [(1,)]
