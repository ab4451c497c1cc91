import pytest

from gitkb.lenses.checks.dockerfile import scan


def found(text):
    return " ".join(hit.rule.removeprefix("docker-") for hit in scan("Dockerfile", text))


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("RUN curl -fsSL https://example.com/i | sudo -E bash -", "pipe-to-shell"),
        ("RUN wget -O- example.com \\\n# why\n\n  | sh -s -- -y", "pipe-to-shell"),
        ('RUN sh -c "$(curl example.com)"', "pipe-to-shell"),
        ("RUN <<EOF\nset -e\ncurl example.com \\\n | sh\nEOF", "pipe-to-shell"),
        ("RUN curl example.com | sha256sum -c; curl example.com | python3 -m json.tool", ""),
        ("RUN curl example.com || sh\n# RUN curl example.com | sh", ""),
        ("COPY <<EOF /notes\nFROM debian\nRUN curl example.com | sh\nEOF", ""),
        ("ENV A=1 DB_PASSWORD='a b'", "secret-variable"),
        ("ENV API_KEY $KEY", "secret-variable"),
        ("ARG NPM_TOKEN", "secret-variable"),
        ("ENV PASSWORD_FILE=/a API_TOKEN= USE_TOKEN=true NOTE='a TOKEN=b'", ""),
        ("RUN curl -fsSLk example.com", "tls-off"),
        ("RUN wget --no-check-certificate example.com", "tls-off"),
        ("ENV NODE_TLS_REJECT_UNAUTHORIZED=0", "tls-off"),
        ("RUN curl example.com | tar -xk", ""),
        ("ADD https://example.com/a.tgz /", "remote-add"),
        ("ADD --checksum=sha256:ab https://example.com/a.tgz /\nADD a.tgz /", ""),
        ("RUN chmod -R 777 /app", "world-writable"),
        ("COPY --chmod=777 a /a", "world-writable"),
        ("RUN chmod 1777 /tmp && chmod 755 /app", ""),
    ],
)
def test_instructions(instruction, expected):
    assert found(f"FROM debian:12\n{instruction}\nUSER app\n") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FROM debian\nUSER app", "unpinned-base"),
        ("from --platform=a example.com:5000/b:latest\nuser app", "unpinned-base"),
        ("ARG TAG=latest\nFROM debian:${TAG}\nUSER app", "unpinned-base"),
        ("FROM debian@sha256:ab AS a\nFROM $BASE\nFROM scratch\nFROM a\nUSER app", ""),
        ("FROM debian:12", "root-user"),
        ("FROM debian:12\nUSER app\nUSER 0:0", "root-user"),
        ("FROM debian:12 AS a\nUSER app\nFROM debian:12", "root-user"),
        ("FROM debian:12 AS a\nUSER app\nFROM debian:12\nUSER root\nFROM a", ""),
        ("FROM distroless/static:nonroot", ""),
        ("# escape=`\nFROM `\n debian\nUSER app", "unpinned-base"),
        ("FROM\nRUN \\", "root-user"),
    ],
)
def test_stages(text, expected):
    assert found(text) == expected


def test_the_command_advises_on_what_is_new(repo):
    repo.commit({"ops/Containerfile": "FROM debian\nRUN chmod 777 /a\n"})
    repo.stage({"ops/Containerfile": "FROM debian\nRUN chmod 777 /a && ls\nENV TOKEN=plum\n"})
    result = repo.kb("check", "--staged", "--json")
    assert [(f["rule"], f["line"]) for f in result.json["findings"]] == [
        ("docker-secret-variable", 3)
    ]
    assert "plum" not in result.all
