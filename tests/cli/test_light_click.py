"""click is imported without the modules that it hardly uses, and nobody can tell."""

import gettext
import inspect
import platform
import subprocess
import sys

import pytest

from gitkb.cli.light_click import _Gettext, _Inspect, _Platform


@pytest.mark.parametrize("text", ["", "Plain.", "  A\ttab. ", "First.\n\n    More.\n    Last.\n"])
def test_the_stand_in_tidies_help_as_inspect_does(text):
    assert _Inspect("inspect").cleandoc(text) == inspect.cleandoc(text)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_the_stand_in_chooses_a_plural_as_gettext_does(count):
    words = ("one value", "some values", count)
    assert _Gettext("gettext").ngettext(*words) == gettext.ngettext(*words)


def test_the_stand_in_names_the_system_as_platform_does():
    assert _Platform("platform").system() == platform.system()


def test_only_click_is_left_with_the_stand_ins_and_they_lead_to_the_real_modules():
    program = (
        "import sys; from gitkb.cli import light_click; light_click.load();"
        "assert not {'inspect', 'gettext', 'platform'} & set(sys.modules);"
        "import click; signature = click.core.inspect.signature;"
        "import inspect; assert inspect.__file__ and inspect.signature is signature;"
        "import gettext, platform, uuid; assert gettext.find and platform.node and uuid.uuid4()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
