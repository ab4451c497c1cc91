"""`python -m tests.docs.reference` writes the files that are made from the command tree."""

from gitkb.cli.manual import formats
from tests.world import PROJECT


def generated():
    pages = {f"man/{name}": text for name, text in formats.man_pages().items()}
    return {"docs/commands.md": formats.markdown(), **pages}


if __name__ == "__main__":
    for name, text in generated().items():
        (PROJECT / name).write_bytes(text.encode())
        print(f"wrote {name}")
