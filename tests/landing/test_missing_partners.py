from tests.history.test_partners import changes


def test_work_that_lacks_a_usual_partner_passes_with_advice(solo):
    changes(solo, *["schema.txt client.txt"] * 6)
    solo.git("reset", "-q", "--hard")
    card, work = solo.offer({"schema.txt": "new\n"})
    verification = solo.queue()[card]["verification"]
    assert verification["passed"]
    assert verification["advice"] == [
        "schema.txt usually changes with client.txt, as in 6 of its last 6 changes,"
        " but this work leaves that file alone"
    ]
    work.commit({"client.txt": "new\n"})
    report = work.verify()
    assert report.passed
    assert report.advice == ()
