"""Pattern rules. semgrep starts once, and only for the rules and files that could match."""

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gitkb.errors import BadInput
from gitkb.lenses import files
from gitkb.lenses.change import Source
from gitkb.lenses.checks import Job
from gitkb.lenses.findings import Hit, Skip
from gitkb.lenses.rules import Rule, compiled, extensions

if TYPE_CHECKING:
    from gitkb.lenses.semgrep import Match, Problem, Workspace

_INTERPRETERS = {"python": "py", "node": "js", "ruby": "rb", "bash": "sh"}
_MINIFIED_LINE = 500


def _extension(path: str, text: str) -> str:
    if text.startswith("#!") and not files.extension(path):
        found = re.search("|".join(_INTERPRETERS), text.partition("\n")[0])
        return _INTERPRETERS[found[0]] if found else ""
    return files.extension(path)


def could_match(rules: Iterable[Rule], path: str, text: str) -> list[Rule]:
    extension, data = _extension(path, text), text.encode(errors="replace")
    covering = (rule for rule in rules if rule.covers(path, extension))
    return [r for r in covering if all(compiled(regex).search(data) for regex in r.requires)]


def _hit(rule: Rule, line: int, lines: Sequence[str]) -> Hit:
    key = "".join(lines[line - 1].split()) if line <= len(lines) else ""
    return Hit(
        rule.id, rule.severity, line, rule.message, key, lens=rule.lens, decision=rule.decision
    )


def _regex_hits(rules: Sequence[Rule], path: str, text: str) -> Iterator[Hit]:
    """A decision's regular expression needs no parser, and RE2 bounds its time."""
    for rule in could_match(rules, path, text):
        data, lines, line, counted_to = text.encode(errors="replace"), text.split("\n"), 1, 0
        reported = 0
        for found in compiled(rule.matching["regex"]).finditer(data):
            line += data.count(b"\n", counted_to, found.start())
            counted_to = found.start()
            if line != reported:
                reported = line
                yield _hit(rule, line, lines)


class _Candidate(NamedTuple):
    rules: Sequence[Rule]
    name: str
    earlier: Sequence[tuple[str, Sequence[Rule]] | None]  # for each of the source's versions


def _is_minified(source: Source) -> bool:
    generated = files.extension(source.path) in files.LANGUAGES["javascript"]
    return generated and len(source.text) > _MINIFIED_LINE * max(len(source.lines), 10)


def run(job: Job) -> Iterator[Hit | Skip]:
    by_regex = [rule for rule in job.rules if "regex" in rule.matching]
    by_pattern = [rule for rule in job.rules if "regex" not in rule.matching]
    candidates: dict[str, _Candidate] = {}
    with contextlib.ExitStack() as cleanup:
        workspace = None
        for source in job.diff.sources():
            if source.is_binary:
                continue
            yield from source.introduced(functools.partial(_regex_hits, by_regex))
            rules = could_match(by_pattern, source.path, source.text)
            earlier = [
                (p, text, could_match(rules, p, text)) for p, text in source.earlier if rules
            ]
            if not rules or any(text == source.text and was == rules for _, text, was in earlier):
                continue
            if _is_minified(source):
                yield Skip("it is minified", source.path)
                continue
            if workspace is None:
                from gitkb.lenses.semgrep import Workspace

                workspace = cleanup.enter_context(contextlib.closing(Workspace()))
            candidates[source.path] = _Candidate(
                rules,
                workspace.add(source.text, _extension(source.path, source.text)),
                [
                    (workspace.add(t, _extension(p, t)), was) if was else None
                    for p, t, was in earlier
                ],
            )
        if workspace:
            yield from _scan(job, workspace, candidates)


def as_semgrep(rule: Rule, name: str) -> dict[str, Any]:
    described = {"id": name, "message": "match", "severity": "WARNING"}
    return {**rule.matching, **described, "languages": list(rule.languages)}


def require_valid(rule: Rule) -> None:
    """semgrep reads a pattern only when it has a file to try it on."""
    if "regex" in rule.matching:
        return
    from gitkb.lenses.semgrep import Workspace

    with contextlib.closing(Workspace()) as workspace:
        workspace.add("\n", min(extensions(tuple(rule.languages)) or ["txt"]))
        for problem in workspace.scan([as_semgrep(rule, "rule")], timeout=60).problems:
            if not problem.file:
                raise BadInput(
                    f"the rule is not valid: {problem.message}",
                    "write it as code in that language, with ... for any arguments",
                )


def _scan(
    job: Job, workspace: "Workspace", candidates: dict[str, _Candidate]
) -> Iterator[Hit | Skip]:
    needed = {id(rule): rule for each in candidates.values() for rule in each.rules}
    rules = {f"rule{number}": rule for number, rule in enumerate(needed.values())}
    timeout = job.timeout + len(candidates)
    scan = workspace.scan([as_semgrep(rule, name) for name, rule in rules.items()], timeout)
    matches: dict[str, dict[tuple[str, int], Match]] = {}
    for match in scan.matches:
        matches.setdefault(match.file, {})[match.rule, match.line] = match
    problems: dict[str, list[Problem]] = {}
    for problem in scan.problems:
        if problem.file:
            problems.setdefault(problem.file, []).append(problem)
        else:
            message = re.sub(
                r"rule\d+", lambda n: rules[n[0]].id if n[0] in rules else n[0], problem.message
            )
            yield Skip(f"semgrep: {message}", failed=True)

    def hits(name: str, wanted: Sequence[Rule], text: str) -> list[Hit]:
        lines, ids = text.split("\n"), set(map(id, wanted))
        found = matches.get(name, {}).values()
        return [_hit(rules[m.rule], m.line, lines) for m in found if id(rules[m.rule]) in ids]

    interesting = {
        p for p, each in candidates.items() if each.name in matches or each.name in problems
    }
    for source in job.diff.sources(interesting.__contains__):
        each = candidates[source.path]
        versions = zip(each.earlier, source.earlier, strict=True)
        before = (hits(*old, text) for old, (_, text) in versions if old)
        yield from source.new_among(hits(each.name, each.rules, source.text), before)
        for problem in problems.get(each.name, ()):
            yield _unread(problem, source)


def _unread(problem: "Problem", source: Source) -> Skip:
    """A syntax error can hide findings, but only one that the change touches is its concern."""
    if not problem.is_syntax:
        return Skip(
            f"semgrep gave up ({problem.message}); list it under checks.ignore", source.path, True
        )
    touched = [line for line in problem.lines if line in source.added_lines]
    where = f" at line {(touched or problem.lines)[0]}" if problem.lines else ""
    remedy = "fix the syntax, or list the file under checks.ignore"
    return Skip(
        f"semgrep could not parse it{where}; {remedy}",
        source.path,
        bool(touched or not problem.lines),
    )
