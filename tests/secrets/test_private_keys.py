import json
import textwrap

import pytest

from gitkb.secrets import find, mask

from .samples import fill, pem

HEADER, *_, FOOTER = pem().splitlines()


@pytest.mark.parametrize("kind", ["", "RSA ", "EC ", "DSA ", "OPENSSH ", "ENCRYPTED "])
def test_the_whole_block_is_the_value(kind):
    key = pem(f"{kind}PRIVATE KEY")
    text = f"note\n{key}\nend\n"
    [secret] = find(text, "deploy/id")
    assert (secret.rule, secret.line, text[secret.start : secret.end]) == ("private-key", 2, key)
    assert secret.severity == ("high" if kind == "ENCRYPTED " else "critical")


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"private_key": pem()}),
        json.dumps(json.dumps({"private_key": pem()})),
        json.dumps(pem()).replace("/", "\\/"),
        pem().replace("\n", "\r\n"),
        pem().replace("\n", " "),
        pem().replace("\n", ""),
        "key: |\n" + textwrap.indent(pem(), "    "),
        textwrap.indent(pem(), "# "),
        textwrap.indent(pem(), "// "),
        " +\n".join(f'"{line}\\n"' for line in pem().splitlines()),
        "\n".join(f'    b"{line}\\n"' for line in pem().splitlines()),
        pem(fields=fill("Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,<hex:32>\n\n")),
        pem("PGP PRIVATE KEY BLOCK", fields="Version: 2\n\n"),
        pem().removesuffix(FOOTER),
        "Private-Lines: 6\n" + pem().removeprefix(HEADER).removesuffix(FOOTER),
    ],
    ids=lambda text: "",
)
def test_a_key_is_found_and_hidden_however_it_is_written(text):
    assert [secret.rule for secret in find(text)] == ["private-key"]
    assert not any(line in mask(text) for line in pem().splitlines()[1:-1])


def test_a_one_line_ed25519_key_is_found():
    assert find(f"{HEADER}\n{fill('<base64:64>')}\n{FOOTER}")


@pytest.mark.parametrize(
    "text",
    [
        f'if line == "{HEADER}":\n    parse(line)',
        f'START = "{HEADER}"\nEND = "{FOOTER}"',
        f"{HEADER}\n...\n{FOOTER}",
        f"{HEADER}\n{fill('<base64:64>')}\n...\n{FOOTER}",
        f"{HEADER}\n{'X' * 64}\n{'X' * 64}\n{FOOTER}",
        f"{HEADER}\nEXAMPLE{fill('<base64:300>')}\n{FOOTER}",
        pem("PUBLIC KEY"),
        pem("CERTIFICATE"),
    ],
    ids=lambda text: "",
)
def test_a_header_without_a_real_key_is_quiet(text):
    assert find(text, "src/pem.py") == []


@pytest.mark.parametrize("margin", "+- ")
def test_a_key_in_a_diff_is_masked(margin):
    masked = mask("".join(f"{margin}{line}\n" for line in pem().splitlines()))
    assert not any(line in masked for line in pem().splitlines()[1:-1])
