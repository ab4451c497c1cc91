"""Coverage-guided fuzzing: `python -m tests.fuzz [--seconds N] [TARGET]...`. It needs atheris."""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

_LONGEST_INPUT = 8192


def _fuzz(name, seconds, folder):
    """libFuzzer ends the process when it is done, so each target has its own."""
    import atheris

    with atheris.instrument_imports(include=["gitkb"]):
        from tests.fuzz import targets

    def mutate(data, longest, seed):
        chance = random.Random(seed)
        if chance.random() < 0.6:
            return atheris.Mutate(data, longest)
        value = chance.choice(targets.ODD_VALUES)
        return targets.with_value(data, chance.randrange(10**6), value)[:longest]

    target, corpus = targets.TARGETS[name], Path(folder, name)
    corpus.mkdir()
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={seconds}", f"-max_len={_LONGEST_INPUT}", "-timeout=20"]
    options = [*limits, "-rss_limit_mb=1024", f"-artifact_prefix={corpus}-", str(corpus)]
    atheris.Setup([name, *options], target.check, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description="Fuzz gitkb's own parsers.")
    parser.add_argument("targets", nargs="*", help="by default, all")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--in-folder", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.in_folder:
        return _fuzz(options.targets[0], options.seconds, options.in_folder)
    from tests.fuzz.targets import TARGETS

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}; choose from {', '.join(TARGETS)}")
    folder, failed = tempfile.mkdtemp(prefix="gitkb-fuzz-"), False
    for name in options.targets or TARGETS:
        flags = ["--seconds", str(options.seconds), "--in-folder", folder]
        done = subprocess.run(
            [sys.executable, "-m", "tests.fuzz", name, *flags], capture_output=True
        )
        log = done.stderr.decode(errors="replace").splitlines()
        if done.returncode:
            failed = True
            found = [*done.stdout.decode(errors="replace").splitlines(), *log[-3:]]
            print(f"{name}: FAILED", *(line[:300] for line in found), sep="\n", flush=True)
        else:
            print(f"{name}: {next(line for line in log if line.startswith('Done'))}", flush=True)
    print(f"The inputs are in {folder}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
