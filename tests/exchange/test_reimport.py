"""What an import says about the records that are here already."""

ADR = "# 1. Use queues\n\nStatus: accepted\n\n## Decision\nWe use queues.\n"


def test_an_accepted_rule_is_no_longer_summed_up_as_proposed(here):
    here.bring("agents-md", "AGENTS.md", "- Use tabs\n- Test first\n")
    here.edit(here.by("text")["Use tabs"], status="accepted")
    printed = here.clone.kb("import", "agents-md", "AGENTS.md").out
    assert "1 accepted, 1 proposed" in printed
    assert "Use tabs  [accepted]" in printed


def test_an_adr_that_takes_a_local_decisions_number_is_warned_of_once(repo):
    repo.kb("decide", "Keep it small")
    repo.write({"adr/0001-queues.md": ADR})
    assert "ADR-1 is also 'Keep it small' here" in repo.kb("import", "adr", "adr").err
    assert "is also" not in repo.kb("import", "adr", "adr").err
