"""Seeded shell scripts of file operations, and the tree that they work on."""
import os
import random
import re
import shlex

FILES = ["a", "b", "twin1", "sub/twin2", "sub/c", "sub/deep/d", "locked/e", "readonly", "large", "../beside/f"]
FOLDERS = ["sub", "sub/deep", "empty", "locked", "../beside", "."]
LINKS = {"to_a": "a", "to_sub": "sub", "dangling": "new1", "sub/up": "..", "far": "{top}/beside/f"}
FRESH = ["new1", "new2", "sub/new3", "new1/inner", "new2/inner", "empty/new4", "locked/new5", "../beside/new6"]
ROUNDABOUT = ["to_sub/c", "sub/up/b", "sub/../a", "to_sub/deep/../new3", "sub/", "new2/", "a/", "{top}/here/b",
              "/proc/self/cwd/a", "./sub//c"]

WRITES = [os.O_WRONLY | os.O_CREAT | os.O_TRUNC, os.O_WRONLY | os.O_CREAT | os.O_APPEND, os.O_RDWR,
          os.O_WRONLY | os.O_CREAT | os.O_EXCL, os.O_WRONLY | os.O_APPEND, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW]

TOOLS = ["echo more >> {0}", "echo other > {0}", "mv {0} {1}", "cp -p {0} {1}", "rm -rf {0}", "sed -i s/of/from/ {0}",
         "mkdir -p {0}/x/y", "chmod -R u+w {0}", "ln -sf {0} {1}", "cksum < {0}", "ls -A {0}", "install -m 640 {0} {1}",
         "find {0} -type f | sort", "tar cf - {0} | tar xf - -C empty"]


def plant(top):
    """Makes `here`, where a script starts, and `beside`."""
    here = top / "here"
    for folder in ("here/sub/deep", "here/empty", "here/locked", "beside"):
        (top / folder).mkdir(parents=True)
    for name in FILES:
        (here / name).write_text(f"contents of {name}\n" * (60000 if name == "large" else 1))
    (here / "sub/twin2").unlink()
    os.link(here / "twin1", here / "sub/twin2")
    for name, target in LINKS.items():
        (here / name).symlink_to(target.format(top=top))
    (here / "readonly").chmod(0o444)
    (here / "b").chmod(0o600)
    (here / "locked").chmod(0o555)
    for path in top.rglob("*"):
        os.utime(path, (1400000000, 1400000000), follow_symlinks=False)


class Generator:
    def __init__(self, seed, top):
        self.random, self.top = random.Random(seed), top
        # A script that keeps coming back to a few names makes its operations meet.
        self.favourites = self.random.sample(FILES + FOLDERS[:-1] + list(LINKS) + FRESH, 4)

    def path(self):
        pool = self.random.choice([self.favourites] * 4 + [FILES, FILES, FOLDERS, list(LINKS), FRESH, ROUNDABOUT])
        return self.random.choice(pool).format(top=self.top)

    def steps(self):
        pick, path, slot = self.random.choice, self.path, self.random.randrange(2)
        mode, size = pick([0o600, 0o644, 0o755, 0o555, 0o700, 0o444]), pick([0, 5, 1100000, 1200000])
        on_slot = pick([("fwrite", "text", 0), ("fread", "", 0), ("fstat", "", 0), ("fchmod", "", mode),
                        ("ftruncate", "", size), ("futimens", "", 1300000000), ("freopen", "again", 0),
                        ("fwriteat", pick(["c", "new3"]), 0), ("funlinkat", pick(["c", "d", "e"]), 0)])
        # Where a slash is wrong and the target lies above the source too, kernels differ in the error.
        target = re.sub("^sub/$", "sub", path())
        return pick([
            [("write", path(), f"text{self.random.randrange(99)}", pick(WRITES))],
            [("write", path(), f"text{self.random.randrange(99)}", pick(WRITES))],
            [("show", path(), "", 1)], [("stat", path(), "", 0)], [("access", path(), "", pick([0, 2, 4]))],
            [("map", path(), "", 0)], [("mkdir", path(), "", 0)], [("rmdir", path(), "", 0)], [("unlink", path(), "", 0)],
            [("rename", path(), target, pick([0, 0, 0, 1, 2]))], [("link", path(), path(), pick([0, 0x400]))],
            [("symlink", pick(["a", "sub", "c", "new1"]), path(), 0)], [("chmod", path(), "", mode)],
            [("truncate", path(), "", size)], [("touch", path(), "", 1200000000)], [("realpath", path(), "", 0)],
            [("fopen", slot, path(), pick([os.O_RDONLY] * 4 + WRITES)), (on_slot[0], slot, *on_slot[1:])],
        ])

    def command(self, programs):
        if self.random.random() < 0.25:
            return "{ " + self.random.choice(TOOLS).format(self.path(), self.path()) + "; } 2>/dev/null; echo status $?"
        program, way = self.random.choice([("dynamic", "libc"), ("dynamic", "syscall"), ("static", "libc"),
                                           ("static", "syscall")] * 10 + [("dynamic", "bare")])
        steps = [step for _ in range(self.random.randint(1, 5)) for step in self.steps()]
        if self.random.random() < 0.15:
            steps += [("chdir", self.random.choice(["sub", "to_sub", "new1", "empty"]), "", 0),
                      ("write", self.random.choice(["c", "new3", "inner"]), "moved", WRITES[0]), ("show", ".", "", 1)]
        launcher = self.random.choice(["", "", "env -i ", "env -u LD_PRELOAD "])
        return launcher + shlex.join([str(programs[program]), way, *(str(word) for step in steps for word in step)])

    def script(self, programs):
        """`programs` has the `dynamic` and the `static` build of operate.c."""
        ending = f"{self.random.choice(list(programs.values()))} libc show {self.top} '' 6"
        return "\n".join([self.command(programs) for _ in range(self.random.randint(3, 8))] + [ending])
