"""A clone that suffers faults, a peer and their remote; and what must hold after each fault."""

import re
import shlex
import shutil
import subprocess

from tests.cards.team import Member, join
from tests.world import Clone, World


def can_mount(folder):
    """Put a small file system on a folder. It goes with the harness's mount namespace."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "faults", folder]
    return subprocess.run(mount, capture_output=True).returncode == 0


class Scene:
    def __init__(self, root, *, may_mount):
        self.world = World(root / "live")
        self._start = root / "start"
        self.disk = self.world.root / "disk"
        self.disk.mkdir(parents=True)
        self.has_small_disk = may_mount and can_mount(self.disk)
        self.remote = self.world.remote
        self.clone = join(self.world.clone("disk/a", identity="a"))
        self.clone.configure()
        self.clone.kb("sync")
        self.peer = join(self.world.clone("peer"))
        shutil.copytree(self.world.root, self._start, ignore=shutil.ignore_patterns("*.sample"))
        self.steps = {}  # how many each operation took, when it last ran to its end

    def reset(self, random):
        for folder in (self.disk, self.world.root):
            for path in set(folder.iterdir()) - {self.disk}:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(self._start, self.world.root, dirs_exist_ok=True)
        self.clone.git("update-index", "-q", "--refresh")
        self.random = random
        self.acknowledged = {}  # record id -> some of its fields
        self.landed = []  # files that an acknowledged merge put on main

    def unique(self):
        return f"note {self.random.randrange(10**9)}"

    def write(self, clone=None):
        text = self.unique()
        record = (clone or self.clone).fact(text)
        if clone is None:
            self.acknowledged[record] = {"text": text}
        return record, text

    def records(self, clone=None):
        store = Clone(self.world, (clone or self.clone).path).store()
        try:
            return {record.id: record.fields for record in store.select()}
        finally:
            self.world.stores.pop().close()

    def require_acknowledged(self, clone=None):
        found = self.records(clone)
        for record, fields in self.acknowledged.items():
            assert fields.items() <= found.get(record, {}).items(), f"lost {record}: {fields}"

    def require_sound(self):
        for repository in (self.clone, self.remote):
            said = repository.run("git", "fsck", "--strict", "--no-dangling", "--no-progress").all
            assert not re.search("(?m)^(?!notice)", said.strip() or "notice"), said
        locks = [*self.clone.path.glob(".git/**/*.lock"), *self.remote.path.rglob("*.lock")]
        left = [lock for lock in locks if "/.git/kb/" not in str(lock)]
        assert not left, f"needs manual repair: {left}"

    def follow_remedy(self, result):
        """Do what an error says to do, which must be a command of ours that then works."""
        commands = re.findall(r"run 'git kb ([^']+)'", result.err.partition("hint:")[2])
        assert commands, f"no remedy is named:\n{result.all}"
        self.clone.kb(*shlex.split(commands[0]))

    def check(self):
        """After every fault."""
        self.require_acknowledged()
        self.require_sound()

    def finish(self):
        """After a run of faults: doctor agrees, and a newcomer finds everything on the remote."""
        self.clone.kb("sync")
        self.clone.kb("doctor", "--fix")
        newcomer = join(Member(self.world, self.world.clone("newcomer").path))
        self.require_acknowledged(newcomer)
        assert all((newcomer.path / name).exists() for name in self.landed)
