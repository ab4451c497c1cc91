"""Pattern rules. semgrep starts once, and only for the rules and files that could match."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from gitkb.errors import BadInput
from gitkb.lenses import files, spans
from gitkb.lenses.change import Source
from gitkb.lenses.checks import Job, Pause
from gitkb.lenses.findings import Detection, Skip
from gitkb.lenses.rules import ANY_LANGUAGE, PatternRule, compiled, extensions
from gitkb.tuples import NamedTuple

if TYPE_CHECKING:
    from gitkb.lenses.semgrep import ScanFolder, SemgrepMatch, SemgrepProblem
    from gitkb.lenses.shared_scan import ScanShare

_MINIFIED_LINE = 500
# For a generic rule, semgrep silently passes over a file whose first 4 KB look minified or binary.
_BLANK_START = "\n" * 4096


def could_match(rules: Iterable[PatternRule], path: str, text: str) -> list[PatternRule]:
    extension, data = files.script_extension(path, text), text.encode(errors="replace")
    covering = (rule for rule in rules if rule.covers(path, extension))
    return [r for r in covering if all(compiled(regex).search(data) for regex in r.requires)]


def _hit(rule: PatternRule, line: int, key: str) -> Detection:
    return Detection(
        rule.id, rule.severity, line, rule.message, key, lens=rule.lens, decision=rule.decision
    )


def _pattern_hit(rule: PatternRule, match: "SemgrepMatch", path: str, data: bytes) -> Detection:
    lines = spans.opening(path, data[match.start : match.end].decode(errors="replace"))
    return _hit(rule, match.line, spans.key(lines))._replace(end_line=match.line + len(lines) - 1)


def _regex_hits(rules: Sequence[PatternRule], path: str, text: str) -> Iterator[Detection]:
    """Find the matches of decisions' regular expressions, which need RE2 and not semgrep."""
    for rule in could_match(rules, path, text):
        data, lines, line, counted_to = text.encode(errors="replace"), text.split("\n"), 1, 0
        reported = 0
        for found in compiled(rule.matching["regex"]).finditer(data):
            line += data.count(b"\n", counted_to, found.start())
            counted_to = found.start()
            if line != reported:
                reported = line
                # The match alone, such as `http://`, would not tell one place from another.
                code = spans.uncommented(path, lines[line - 1])
                key = spans.plain(code + found[0].decode(errors="replace"))
                yield _hit(rule, line + _blank_lines_at_start(found[0]), key)


def _blank_lines_at_start(match: bytes) -> int:
    r"""Count the line ends before a match's first word, which `^\s*` takes in."""
    words = match.lstrip()
    return match.count(b"\n", 0, len(match) - len(words)) if words else 0


class _Candidate(NamedTuple):
    rules: Sequence[PatternRule]
    name: str
    earlier: Sequence[tuple[str, Sequence[PatternRule]] | None]  # for each of the source's versions
    blank_lines: int  # that were put before each version


def _is_minified(source: Source) -> bool:
    """Tell whether a script's lines are very long, and not merely for data in a string."""
    if files.extension(source.path) not in files.LANGUAGES["javascript"]:
        return False
    most = _MINIFIED_LINE * max(len(source.lines), 10)
    if len(source.text) <= most:
        return False
    strings = re.finditer(r"""'[^'\n]*'|"[^"\n]*"|`[^`]*`""", source.text)
    data = sum(len(each[0]) for each in strings if len(each[0]) > _MINIFIED_LINE)
    return len(source.text) - data > most


def run(job: Job) -> Iterator[Detection | Skip | Pause]:
    candidates: dict[str, _Candidate] = {}
    with contextlib.ExitStack() as cleanup:

        @functools.cache
        def workspace() -> "ScanFolder | ScanShare":
            from gitkb.lenses.semgrep import ScanFolder

            return job.share or cleanup.enter_context(contextlib.closing(ScanFolder()))

        yield from _read(job, workspace, candidates)
        if job.share and candidates:
            job.share.expect([as_semgrep(r, "") for c in candidates.values() for r in c.rules])
            yield Pause()
        if candidates:
            yield from _scan(job, workspace(), candidates)


def _read(
    job: Job, workspace: Callable[[], "ScanFolder | ScanShare"], candidates: dict[str, _Candidate]
) -> Iterator[Detection | Skip]:
    """Run the regular expressions, and add the files that need semgrep to `candidates`."""
    by_regex = [rule for rule in job.rules if "regex" in rule.matching]
    by_pattern = [rule for rule in job.rules if "regex" not in rule.matching]
    for source in job.diff.sources(lambda path: any(r.applies_to(path) for r in job.rules)):
        if source.is_binary:
            deciding = [rule for rule in job.rules if rule.decision]
            if not could_match(deciding, source.path, source.text):
                continue
            if source.is_mostly_text:  # a stray NUL must not hide a file from a decision
                yield from source.introduced(functools.partial(_regex_hits, by_regex))
                deciding = [rule for rule in deciding if rule not in by_regex]
            if could_match(deciding, source.path, source.text):
                yield Skip("it is binary", source.path, failed=source.is_mostly_text)
            continue
        yield from source.introduced(functools.partial(_regex_hits, by_regex))
        rules = could_match(by_pattern, source.path, source.text)
        if job.share:
            from gitkb.lenses.unchanged_calls import adds_no_call  # only a replay needs it

            rules = [r for r in rules if not (r.decision and adds_no_call(r, source))]
        earlier = [(p, text, could_match(rules, p, text)) for p, text in source.earlier if rules]
        if not rules or any(text == source.text and was == rules for _, text, was in earlier):
            continue
        if _is_minified(source) and not all(rule.decision for rule in rules):
            yield Skip("it is minified, so only decisions' rules apply", source.path)
            if not (rules := [rule for rule in rules if rule.decision]):
                continue
        start = _BLANK_START if any("generic" in r.languages for r in rules) else ""
        candidates[source.path] = _Candidate(
            rules,
            workspace().add(start + source.text, files.script_extension(source.path, source.text)),
            [
                (workspace().add(start + t, files.script_extension(p, t)), was) if was else None
                for p, t, was in earlier
            ],
            len(start),
        )


def as_semgrep(rule: PatternRule, name: str) -> dict[str, Any]:
    described = {"id": name, "message": "match", "severity": "WARNING"}
    return {**rule.matching, **described, "languages": list(rule.languages)}


def invalid(rules: Iterable[PatternRule]) -> list[tuple[PatternRule | None, str]]:
    """List the rules that semgrep refuses, where it names them, and why."""
    named = {f"rule{n}": rule for n, rule in enumerate(rules) if "regex" not in rule.matching}
    if not named:
        return []
    from gitkb.lenses.semgrep import ScanFolder

    with contextlib.closing(ScanFolder()) as workspace:
        # semgrep reads a pattern only when it has a file to try it on.
        for language in {language for rule in named.values() for language in rule.languages}:
            for extension in extensions((language,)) or ("txt", language):
                workspace.add("\n", extension)
        scan = workspace.scan([as_semgrep(rule, name) for name, rule in named.items()], timeout=60)
    causes = dict.fromkeys((p.rule or "", p.message) for p in scan.problems if not p.file)
    return [
        (named.get(name), cause.removeprefix(f"Rule parse error in rule {name}: "))
        for name, cause in causes
    ]


def require_valid(rule: PatternRule) -> None:
    for _, cause in invalid([rule]):
        raise BadInput(
            f"the rule is not valid: {cause}",
            "write it as code in that language, with ... for any arguments",
        )


def _claims_its_files(rule: PatternRule) -> bool:
    """Tell whether semgrep must scan each file given for a rule, whose language we know."""
    return bool(extensions(tuple(rule.languages)) or set(rule.languages) & set(ANY_LANGUAGE))


def _scan(
    job: Job, workspace: "ScanFolder | ScanShare", candidates: dict[str, _Candidate]
) -> Iterator[Detection | Skip]:
    from gitkb.lenses.unread import unread  # most commits need no scan

    needed = {id(rule): rule for each in candidates.values() for rule in each.rules}
    rules = {f"rule{number}": rule for number, rule in enumerate(needed.values())}
    timeout = job.timeout + len(candidates)
    scan = workspace.scan([as_semgrep(rule, name) for name, rule in rules.items()], timeout)
    matches: dict[str, dict[tuple[str, int], SemgrepMatch]] = {}
    blanks = {
        name: each.blank_lines
        for each in candidates.values()
        for name in (each.name, *(old[0] for old in each.earlier if old))
    }
    for match in scan.matches:
        matches.setdefault(match.file, {})[match.rule, match.start] = _moved_up(
            match, blanks[match.file]
        )
    problems: dict[str, list[SemgrepProblem]] = {}
    for problem in scan.problems:
        if problem.file:
            problems.setdefault(problem.file, []).append(problem)
        else:
            message = re.sub(
                r"rule\d+", lambda n: rules[n[0]].id if n[0] in rules else n[0], problem.message
            )
            yield Skip(f"semgrep: {message}", failed=True)

    if all(problem.file for problem in scan.problems):  # or else a broken rule is the cause
        for path, each in candidates.items():
            is_seen = each.name in scan.scanned or each.name in problems
            if not is_seen and any(map(_claims_its_files, each.rules)):
                yield Skip("semgrep passed over it; list it under checks.ignore", path, True)

    def hits(name: str, wanted: Sequence[PatternRule], path: str, text: str) -> list[Detection]:
        data, ids = text.encode(errors="replace"), set(map(id, wanted))
        found = (m for m in matches.get(name, {}).values() if id(rules[m.rule]) in ids)
        return [_pattern_hit(rules[m.rule], m, path, data) for m in found]

    interesting = {
        p for p, each in candidates.items() if each.name in matches or each.name in problems
    }
    for source in job.diff.sources(interesting.__contains__):
        each = candidates[source.path]
        versions = zip(each.earlier, source.earlier, strict=True)
        before = (hits(*old, *version) for old, version in versions if old)
        yield from source.new_among(hits(each.name, each.rules, source.path, source.text), before)
        for problem in problems.get(each.name, ()):
            yield unread(problem, source, each.rules, job.policy, each.blank_lines)


def _moved_up(match: "SemgrepMatch", blank_lines: int) -> "SemgrepMatch":
    """Return a match at its place in the file, without the blank lines put before it."""
    start, end = (max(offset - blank_lines, 0) for offset in (match.start, match.end))
    return match._replace(line=max(match.line - blank_lines, 1), start=start, end=end)
