from tests.harnesses import codex, harness, model, opencode, pi  # noqa: F401
