import os
import select
import shutil
import time

import pytest

from gitkb.cli.call import Call
from gitkb.cli.completion import candidates
from tests.cards.team import Member
from tests.world import foreign_event

BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"
# Ctrl-T writes the line being edited to a file and clears it.
PROFILES = {
    "bash": f"""
        . {BASH_COMPLETION}
        eval "$(git kb completion bash)"
        save() {{ echo "$READLINE_LINE" >>"$HOME/lines"; READLINE_LINE=; }}
        bind -x '"\\C-t": save'
    """,
    "zsh": """
        autoload -U compinit; compinit -u -D
        eval "$(git kb completion zsh)"
        save() { print -r -- "$BUFFER" >>"$HOME/lines"; BUFFER=; }
        zle -N save; bindkey -e; bindkey '^T' save
    """,
    "fish": """
        git kb completion fish | source
        set fish_autosuggestion_enabled 0
        bind \\ct 'commandline >>$HOME/lines; commandline ""'
    """,
}


@pytest.fixture
def repo(repo):
    return Member(repo.world, repo.path)


def after_tab(shell, repo, home, lines):
    """Type each line into the real shell on a terminal, press Tab, and read the line back."""
    pty = pytest.importorskip("pty", reason="needs a terminal")
    profile = home / ".zshrc"
    profile.write_text(PROFILES[shell] + '\necho ready >>"$HOME/lines"\n')
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or fish makes them
    argv = {"bash": ["--rcfile", profile], "zsh": ["-d"], "fish": ["-C", f"source {profile}"]}
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    # Opened by name in a new session, it becomes the shell's controlling terminal.
    start = ["sh", "-c", 'exec "$@" <>"$0"', os.ttyname(theirs), shell, *argv[shell], "-i"]
    process = repo.start(*start, env={"TERM": "vt100"}, start_new_session=True, **streams)
    saved, screen = home / "lines", bytearray()

    def wait_for(count):
        deadline = time.monotonic() + 60
        while not saved.exists() or saved.read_text().count("\n") < count:
            assert time.monotonic() < deadline, screen.decode(errors="replace")
            if select.select([ours], [], [], 0.02)[0]:
                screen.extend(os.read(ours, 65536))

    try:
        wait_for(1)
        for number, line in enumerate(lines, 2):
            os.write(ours, line.encode() + b"\t\x14")
            wait_for(number)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
    return [line.rstrip() for line in saved.read_text().splitlines()[1:]]


@pytest.mark.parametrize("shell", PROFILES)
def test_a_real_shell_completes_commands_flags_and_ids(shell, repo, isolated):
    if not shutil.which(shell) or (shell == "bash" and not os.path.exists(BASH_COMPLETION)):
        pytest.skip(f"needs {'bash-completion' if shell == 'bash' else shell}")
    repo.kb("work", "create", "payments", "Payments: $(touch ran)")
    card = repo.card("Don't: `touch ran`")[:8]
    rest_of = {
        "git kb confl": "icts",
        "git kb decide 'Use it' --superse": "des",
        "git --no-pager kb lease take ": card,
        "gitkb card show ": card,
        "git kb work start pay": "ments",
        "git kb list --kind=got": "cha",
        "gitkb list --kind=fact --zone=est": "ablished",
        "gitkb doc write x.md --file=READ": "ME.md",
        "git kb status READ": "",
    }
    assert after_tab(shell, repo, isolated, rest_of) == [a + b for a, b in rest_of.items()]
    assert not (repo.path / "ran").exists()


@pytest.fixture
def complete(repo, monkeypatch):
    monkeypatch.chdir(repo.path)

    def offered(line):
        call = Call()
        try:
            return candidates(call, line.split(" "))
        finally:
            call.finish(succeeded=True)

    return offered


def test_what_each_place_offers(repo, complete):
    repo.kb("work", "create", "todo", "Todo app")
    repo.kb("doc", "write", "plan.md", "# Plan", "-w", "todo")
    card, fact = repo.card("Back it up"), repo.fact("DNS")
    repo.kb("decide", "Use Postgres")
    repo.kb("rm", gone := repo.fact("Gone"))
    assert complete("lease take ") == {card[:8]: "Back it up"}
    assert set(complete("show ")) == {"todo", card[:8], fact[:8], "ADR-1"}
    for line, expected in {
        f"show {card[:12]}": [card],
        "--json -w todo wo": ["work"],
        "help work sta": ["start", "state"],
        "conflicts ": ["resolve"],
        "work archive ": ["todo"],
        "work create ": [],
        "-w todo doc show ": ["plan.md"],
        "add go": ["gotcha"],
        "add fact n": ["net"],
        "add fact net ": [],
        "search --kind fact,go": ["fact,gotcha"],
        "card create x --needs ": [card[:8]],
        "card create x --risk c": ["critical"],
        "card create x -m --risk ": [],
        "card list --pers": ["--personal"],
        "decide x --supersedes ": ["ADR-1"],
        "lens show sec": ["security"],
        "agent install cl": ["claude"],
        "import adr ": [":paths"],
        "review ": [card[:8]],
        "review spec": [":paths"],
        "restore ": [gone[:8]],
        "search -- --ki": [],
        "nonsense ": [],
    }.items():
        assert list(complete(line)) == expected, line


def test_a_name_that_a_shell_would_run_is_never_offered(repo, complete):
    for number, slug in enumerate(["a;touch ran", "a$(id)", "a\nb", "also"]):
        repo.tamper(foreign_event("workspace", f"{number:02}" * 10, set={"slug": slug}))
    assert list(complete("work start a")) == ["also"]


def test_outside_a_repository_ids_are_silently_absent(world):
    asked = world.here.run("gitkb", "completion", "bash", "--", "lease", "take", "")
    assert asked.all == ""
