"""What a file's path says about how far to trust a guess made inside it."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SOURCE_EXTENSIONS = _words(
    "c cc cjs clj cpp cs cts cxx dart erl ex exs go groovy h hpp hs java jl js jsx kt kts lua m"
    " mjs ml mm mts php pl pm py pyi pyx r rb rs scala svelte swift ts tsx vb vue zig"
)
_DOCUMENT_EXTENSIONS = _words("adoc markdown md mdx pod rdoc rst")
_ILLUSTRATIVE_WORDS = _words(
    "cassettes demo demos doc docs e2e example examples fixture fixtures golden mock mocks sample"
    " samples snap snapshots spec specs stories test testdata testing tests conftest tutorial"
)
_TEST_CLASS_ENDINGS = ("Test", "Tests", "Spec", "IT")
_GENERATED_ENDINGS = (
    ".lock",
    ".lockfile",
    "-lock.json",
    ".lock.json",
    "-lock.yaml",
    ".lock.hcl",
    "npm-shrinkwrap.json",
    "go.sum",
    "Package.resolved",
    ".min.js",
    ".min.mjs",
    ".min.css",
    "-min.js",
    ".bundle.js",
    ".chunk.js",
    ".js.map",
    ".css.map",
    ".svg",
)
_SEPARATORS_TO_SPACES = str.maketrans("/._-", "    ")


class FileKind:
    """Answers are worked out on demand, since most texts never need them."""

    __slots__ = ("_path",)

    def __init__(self, path: str | None) -> None:
        self._path = path or ""

    @property
    def is_source(self) -> bool:
        """Whether this is a programming language, where a literal needs quotes."""
        return self._extension in _SOURCE_EXTENSIONS

    @property
    def is_generated(self) -> bool:
        """Whether a tool wrote this and filled it with hashes: a lock file or a bundle."""
        return self._path.endswith(_GENERATED_ENDINGS)

    @property
    def is_illustrative(self) -> bool:
        """Whether made-up credentials are normal here: tests, examples and documentation."""
        words = self._path.lower().translate(_SEPARATORS_TO_SPACES).split()
        return (
            not _ILLUSTRATIVE_WORDS.isdisjoint(words)
            or self._extension in _DOCUMENT_EXTENSIONS
            or self._path.rpartition(".")[0].endswith(_TEST_CLASS_ENDINGS)
        )

    @property
    def _extension(self) -> str:
        _, dot, extension = self._path.rpartition(".")
        return extension.lower() if dot else ""
