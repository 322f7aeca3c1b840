"""A scratch tree as the working directory, with the program run in this process."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest

from cpprewrite.cli import main
from support import write_tree

HEAD = "#include <cstdint>\n#include <vector>\n"
CLEAN = "static int twice(int x) { return x + x; }\n"


def function(name="f"):
    """Four lines. The second has one finding, with a safe fix."""
    return (
        f"static long {name}(const std::vector<float>& v) {{\n"
        f"  int {name}_count = v.size();\n"
        f"  return {name}_count;\n"
        "}\n"
    )


# Its finding is on line 4.
HAZARD = HEAD + function()


class Ran(NamedTuple):
    status: int
    raw: bytes
    err: str

    @property
    def out(self):
        return os.fsdecode(self.raw)


class Workspace:
    def __init__(self, root, monkeypatch, capture):
        self.root = root
        self._monkeypatch = monkeypatch
        self._capture = capture
        monkeypatch.chdir(root)
        for name in [name for name in os.environ if name.startswith("GIT_") or "COLOR" in name]:
            monkeypatch.delenv(name)
        identity = root.with_name("gitconfig")
        identity.write_text("[user]\nname = test\nemail = test@example.com\n")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(identity))
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")

    def write(self, files):
        write_tree(self.root, files)
        return self

    def read(self, path):
        return (self.root / path).read_bytes()

    def git(self, *arguments, **options):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).strip()

    def commit(self, files):
        if not (self.root / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main")
        self.write(files).git("add", "--all")
        self.git("commit", "--quiet", "--message", "Change the sources")

    def run(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["cpprewrite", *map(str, arguments)])
        self._capture.readouterr()
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = self._capture.readouterr()
        return Ran(ending.value.code, out, err.decode())

    def report(self, *arguments):
        ran = self.run("check", "--format", "json", *arguments)
        assert ran.status != 2, ran.err
        return json.loads(ran.raw)

    def places(self, *arguments):
        return [f"{each['path']}:{each['line']}" for each in self.report(*arguments)["findings"]]

    def paths(self, *arguments):
        return sorted({each["path"] for each in self.report(*arguments)["findings"]})

    def error(self, *arguments):
        """The message of a command that must fail with one line and status 2."""
        ran = self.run(*arguments)
        assert (ran.status, ran.raw) == (2, b""), ran
        assert ran.err.startswith("error: ") and ran.err.count("\n") == 1, ran.err
        assert "internal error" not in ran.err
        return ran.err
