import re
import sys

from tests.faults.kinds import KINDS
from tests.world import PROJECT


def test_one_fault_of_every_kind_is_survived(world):
    harness = [sys.executable, "-m", "tests.faults", "--count", str(len(KINDS))]
    report = world.here.at(PROJECT).run(*harness).out
    assert re.findall(r"(?m)^(.+?) +1 +0$", report) == list(KINDS)
