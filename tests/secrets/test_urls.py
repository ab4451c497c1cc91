import pytest

from gitkb.secrets import find

from .samples import fill


@pytest.mark.parametrize(
    ("url", "password", "path", "severity"),
    [
        ("postgres://app:{}@db.acme.io:5432/shop", "<alnum:20>", "settings.py", "high"),
        ("postgres://app:{}@db.example.com/shop", "<alnum:20>", None, "high"),
        ("redis://:{}@cache:6379", "<hex:32>", ".env", "high"),
        ("amqp://app:{}@mq.acme.io", "<alnum:8>%40<alnum:8>", ".env", "high"),
        ("amqp://app:{}@mq.acme.io", "<alnum:8>@<alnum:8>", ".env", "high"),
        ("https://ci:{}@npm.acme.io/a.tgz", "<alnum:20>", "yarn.lock", "high"),
        ("mysql://root:{}@db.acme.io", "winter<digit:4>", "app.yml", "high"),
        ("mysql://root:{}@db.acme.io", "winter<digit:4>", "tests/app.yml", "medium"),
        ("mysql://root:{}@db", "winter<digit:4>", "compose.yml", "medium"),
        ("mysql://root:{}@localhost", "<alnum:20>", "tests/test_db.py", "medium"),
    ],
)
def test_the_password_is_the_value(url, password, path, severity):
    text = url.format(fill(password))
    [secret] = find(text, path)
    assert (secret.rule, secret.severity) == ("url-credentials", severity)
    assert text[secret.start : secret.end] == fill(password)


@pytest.mark.parametrize(
    "url",
    [
        "postgres://user:password@localhost/db",
        "postgres://user:P%40ssw0rd1@db.acme.io/db",
        "postgres://postgres:postgres@db.acme.io/db",
        "postgres://scott:tiger123@localhost/db",
        "postgres://app:${DB_PW}@db.acme.io/db",
        "postgres://app:$DB_PW_2@db.acme.io/db",
        "postgres://app:{settings.pw2}@db.acme.io/db",
        "postgres://app:%(pw2)s@db.acme.io/db",
        "postgres://app:<pw-goes-in>@db.acme.io/db",
        "postgres://app:****@db.acme.io/db",
        "postgres://one.acme.io:5432,app:pw@two.acme.io/db",
        "https://registry.acme.io:8443/@scope/name",
        "ssh://git@github.com:22/acme/shop.git",
        "https://acme.io:8080?contact=ada1815@acme.io",
    ],
)
def test_stand_ins_and_other_at_signs_are_quiet(url):
    assert find(url, "settings.py") == []
