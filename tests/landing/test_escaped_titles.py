"""A card's title cannot drive the terminal of whoever reads the code's history."""


def test_a_merge_commit_holds_no_control_character(solo, solo_offer):
    card, _ = solo_offer
    solo.api().cards.edit(card, title="Turn \x1b[31mred")
    solo.commit({"b.txt": "b"})
    solo.api().queue.merge(card)
    assert "Turn \\x1b[31mred" in solo.git("log", "-1", "--format=%s")
