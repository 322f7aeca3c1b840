import subprocess
from textwrap import dedent

import pytest

from support import analysis_of, apply_fixes, write_tree


class Tree:
    """A small project that one rule works on."""

    def __init__(self, root, rule):
        self.root = root
        self.rule = rule

    def write(self, files):
        files = {"a.cc": files} if isinstance(files, str | bytes) else files
        texts = {n: dedent(t).lstrip("\n") if isinstance(t, str) else t for n, t in files.items()}
        write_tree(self.root, texts)
        return next(iter(files))

    def fix(self, files, **settings):
        """The first of the files after the rewrite."""
        first = self.write(files)
        self.result = apply_fixes(self.root, select=(self.rule,), **settings)
        assert not self.result.withdrawn
        return self.read(first)

    def check(self, files, **settings):
        self.write(files)
        return analysis_of(self.root, select=(self.rule,), **settings).report()

    def read(self, name):
        return (self.root / name).read_bytes().decode(errors="surrogateescape")

    def run(self, *command):
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def compile(self, name="a.cc", *flags):
        warnings = ("-Wall", "-Wshadow", "-Werror")
        self.run("g++", "-std=c++17", "-fsyntax-only", *warnings, *flags, name)


@pytest.fixture
def tree(tmp_path, request):
    return Tree(tmp_path, request.module.RULE)
