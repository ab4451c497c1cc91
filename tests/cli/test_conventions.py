import click
import pytest

from gitkb.cli.main import root

HOSTILE = "a\x1b[2J\x07\x9b\u202eb\rc"


def every_command(group=root, path=()):
    for name in group.list_commands(None):
        found = group.get_command(None, name)
        yield (*path, name), found
        if isinstance(found, click.Group):
            yield from every_command(found, (*path, name))


def test_every_command_takes_json_and_has_help():
    for path, found in every_command():
        assert found.help and any("--json" in param.opts for param in found.params), path


def test_help_and_version_need_no_repository(world):
    assert "Start and share" in world.here.kb().out
    assert "--files" in world.here.kb("decide", "-h").out
    assert world.here.run("gitkb", "--version").out.startswith("gitkb ")


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        (["stauts"], 2, "did you mean 'status'"),
        (["work", "strt"], 2, "did you mean 'start'"),
        (["list", "--knid", "fact"], 2, "--kind"),
        (["add", "fcat", "net", "x"], 2, "did you mean 'fact'"),
        (["add", "fact", "net"], 2, "empty"),
        (["add", "fact", "net", "-F", "absent.txt"], 2, "absent.txt"),
        (["add", "fact", "net", "caf\udce9"], 2, "UTF-8"),
        (["card", "create", "x", "--risk", "huge"], 2, "low, medium, high, critical"),
        (["card", "create", "x", "--needs", "abc"], 1, "no card 'abc'"),
        (["decide", "x", "--files", "a\\"], 2, "not a valid glob"),
        (["show", "nothing"], 1, "git kb list"),
        (["show", "caf\udce9"], 1, "no record"),
        (["show", ""], 2, "empty"),
    ],
)
def test_errors_go_to_stderr_with_a_next_step(repo, command, code, said):
    result = repo.kb(*command, code=code)
    assert result.out == "" and said in result.err and "\nhint: " in result.err


def test_control_characters_never_reach_the_terminal(repo):
    repo.kb("work", "create", "w", HOSTILE, "--jira", HOSTILE)
    repo.kb("work", "start", "w")
    fact, card = repo.fact(HOSTILE, "--tags", HOSTILE), repo.card(HOSTILE, "-m", HOSTILE)
    repo.kb("work", "journal", HOSTILE)
    repo.kb("doc", "write", "d", HOSTILE)
    reads = (
        ["list"],
        ["show", fact],
        ["show", card],
        ["log"],
        ["status"],
        ["work", "show"],
        ["doc", "show", "d"],
    )
    for read in (*reads, ["list", "--json"], ["show", HOSTILE]):
        assert not set(repo.kb(*read, code=None).all) & set("\x1b\x07\x9b\u202e\r"), read
    assert repo.json("show", fact)["text"] == HOSTILE


def test_colour_is_for_terminals_or_on_request_and_a_closed_pipe_is_quiet(repo):
    repo.fact("x")
    assert (
        "\x1b[" not in repo.kb("list").out and "\x1b[33m" in repo.kb("list", "--color=always").out
    )
    process = repo.start("gitkb", "list")
    process.stdout.close()
    assert process.stderr.read() == b"" and process.wait() == 141


def test_a_sentence_that_starts_with_a_dash_is_no_option(repo):
    texts = ["--force is banned", "-1 means none", "- a = b"]
    for text in texts:
        repo.kb("add", "fact", "net", text, "--source=a wiki page")
    decision = repo.json("decide", "Attached", "-mtwo words")

    assert set(texts) <= set(repo.texts()) and decision["text"] == "two words"
