"""The commands that faults interrupt. Each prepares its ground, and afterwards proves itself.

`conclude` is given what the interrupted command printed. It runs the next command, which must work
or name a remedy that does, and notes what has then been acknowledged.
"""

import json


class Write:
    name = "write"

    def __init__(self, scene):
        self.scene, self.text = scene, scene.unique() + " words" * scene.random.choice((1, 9000))
        self.args = ["add", "fact", "net", self.text, "--json"]

    def conclude(self, result):
        if result.out.endswith("\n"):
            self.scene.acknowledged[result.json["id"]] = {"text": self.text}
        self.scene.write()


class Sync:
    name = "sync"
    args = ("sync",)

    def __init__(self, scene):
        self.scene = scene
        self.own, _ = scene.write()
        self.theirs = scene.write(scene.peer) if scene.random.random() < 0.5 else None
        if self.theirs:
            scene.peer.kb("sync")

    def conclude(self, result):
        if result.code:
            self.scene.clone.kb("sync")
        assert any(self.own in path for path in self.scene.remote.event_paths())
        if self.theirs:
            self.scene.acknowledged[self.theirs[0]] = {"text": self.theirs[1]}


class Import:
    name = "import"

    def __init__(self, scene):
        self.scene = scene
        # git stores the few as loose objects, and the many as a pack.
        self.texts = {scene.unique() for _ in range(scene.random.choice((3, 3, 60)))}
        path = scene.world.root / "entries.jsonl"
        lines = (json.dumps({"kind": "fact", "area": "net", "text": t}) for t in sorted(self.texts))
        path.write_text("\n".join(lines))
        self.args = ["import", "jsonl", path]

    def _arrived(self):
        records = self.scene.records().items()
        return {
            key: {"text": x["text"]} for key, x in records if x.get("text", "") in [*self.texts]
        }

    def conclude(self, result):
        assert len(self._arrived()) in (len(self.texts), 0 if result.code else None), "a part came"
        self.scene.clone.kb(*self.args)
        arrived = self._arrived()
        assert len(arrived) == len(self.texts)
        self.scene.acknowledged |= arrived


class Ask:
    """A question is written, and published at once."""

    name = "ask"

    def __init__(self, scene):
        self.scene, self.text = scene, scene.unique()
        self.args = ["ask", self.text, "--json"]

    def conclude(self, result):
        clone = self.scene.clone
        asked = result.json if result.out.endswith("\n") else clone.kb(*self.args).json
        clone.kb("answer", asked["id"], "Yes")
        self.scene.acknowledged[asked["id"]] = {"text": self.text, "answer": "Yes"}


class Locate:
    """It brings the indexes of commits and of files up to date, and must then know the new ones."""

    name = "indexing history"

    def __init__(self, scene):
        self.scene, self.word = scene, f"word{scene.random.randrange(10**9)}"
        scene.clone.commit({f"{self.word}.py": "x = 1\n"}, f"Add {self.word}")
        scene.clone.git("push", "-q", "origin", "main")
        self.args = ["locate", self.word]

    def conclude(self, result):
        best = self.scene.clone.json(*self.args)[0]
        assert (best["path"], len(best["commits"])) == (f"{self.word}.py", 1)


class Take:
    name = "lease take"

    def __init__(self, scene):
        self.scene, self.card = scene, scene.clone.card(title := scene.unique())
        scene.acknowledged[self.card] = {"title": title}
        self.args = ["lease", "take", self.card]

    def conclude(self, result):
        clone = self.scene.clone
        if result.code and (again := clone.kb(*self.args, code=None)).code:
            self.scene.follow_remedy(again)
        (lease,) = (x for x in clone.json("lease", "list") if x["card"] == self.card)
        work = clone.at(lease["worktree"] or "no worktree")
        assert work.git("status", "--porcelain", "--branch") == f"## {lease['branch']}"
        clone.kb("lease", "release", self.card)
        self.scene.acknowledged[lease["id"]] = {"card": self.card}


class Merge:
    name = "merge"

    def __init__(self, scene):
        self.scene, self.file = scene, scene.unique()
        self.card, _ = scene.clone.offer({self.file: "done\n"})
        if scene.random.random() < 0.3:  # then the result is verified, in a temporary worktree
            scene.clone.commit({scene.unique(): "meanwhile\n"})
            scene.clone.git("push", "-q", "origin", "main")
        self.args = ["merge", self.card, "--yes", "--accept-risk"]

    def conclude(self, result):
        scene, clone = self.scene, self.scene.clone
        if result.code:
            result = clone.kb(*self.args)
        if "run 'git pull'" in result.err:
            clone.git("pull", "-q", "--ff-only", "origin", "main")
        subjects = scene.remote.git("log", "--format=%s", "main")
        assert subjects.count(f"Merge card {self.card[:8]}") == 1
        assert (clone.path / self.file).exists()
        assert clone.git("status", "--porcelain") == "", "the work tree is half updated"
        scene.acknowledged[self.card] = {"status": "complete"}
        scene.landed.append(self.file)


class Batch:
    """Three cards, of which two may fail together. The target must always be a sound commit."""

    name = "a batch"
    args = ("merge", "--all", "--yes")

    def __init__(self, scene):
        self.scene, clone = scene, scene.clone
        self.files = [scene.unique() for _ in range(3)]
        self.passed = scene.world.root / scene.unique().replace(" ", "-")
        pair = sorted(scene.random.sample(range(3), 2)) if scene.random.random() < 0.7 else None
        apart = " || ".join(f"test ! -e '{self.files[n]}'" for n in pair) if pair else "true"
        note = f"git rev-parse 'HEAD^{{tree}}' >> {self.passed}"
        clone.configure(verify=[f"({apart}) && {note}"])
        self.before = scene.remote.tip("main")
        self.cards = [clone.offer({file: "done\n"})[0] for file in self.files]
        # The later of the two is sent back. After a peer's largest clock, that goes by their ids.
        in_order = list(scene.records())
        self.culprit = max((self.cards[n] for n in pair or ()), key=in_order.index, default=None)

    def _require_verified(self):
        for repository in (self.scene.remote, self.scene.clone):
            if repository.tip("main") != self.before:
                tree = repository.git("rev-parse", "main^{tree}")
                assert tree in self.passed.read_text(), "the target is at an unverified commit"

    def conclude(self, result):
        scene, clone = self.scene, self.scene.clone
        self._require_verified()
        again = clone.kb(*self.args, code=None)
        said = f"{self.cards}, of which {self.culprit} fails:\n{result.all}\n{again.all}"
        assert again.code in (0, 1), said
        self._require_verified()
        subjects = scene.remote.git("log", "--format=%s", "main")
        for card, file in zip(self.cards, self.files, strict=True):
            has_landed = card != self.culprit
            assert subjects.count(f"Merge card {card[:8]}") == has_landed, said
            assert (clone.path / file).exists() == has_landed
            if has_landed:
                scene.acknowledged[card] = {"status": "complete"}
                scene.landed.append(file)
        assert clone.git("status", "--porcelain") == "", "the work tree is half updated"
        if self.culprit:
            assert clone.status(self.culprit) == "in-progress", "it was not sent back"
            clone.kb("lease", "release", self.culprit)


ALL = (Write, Sync, Import, Ask, Locate, Take, Merge)
PUSHING = (Sync, Take, Merge)
