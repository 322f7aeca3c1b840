"""A scratch git repository, and the commands run in this process."""

import os
import subprocess
from dataclasses import dataclass

import pytest

from cpprewrite.cli import build_app
from cpprewrite.errors import CppRewriteError
from support import write_tree


@dataclass
class Output:
    out: str
    err: str


class Project:
    def __init__(self, root, capture):
        self.root = root
        self._capture = capture

    @staticmethod
    def hazards(*names):
        """A source with one function, and one fix, for each name."""
        functions = (
            f"static long {name}(const std::vector<float>& v) {{\n"
            f"  int {name}_size = v.size();\n"
            f"  return {name}_size;\n}}\n"
            for name in names
        )
        return "#include <cstdint>\n#include <vector>\n\n" + "\n".join(functions)

    def git(self, *arguments):
        command = ["git", "-c", "core.quotePath=false", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.rstrip("\n")

    def write(self, files):
        write_tree(self.root, files)

    def commit(self, files, message="Change the sources"):
        if not (self.root / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main")
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments):
        arguments = [*map(str, arguments), "--root", str(self.root), "--no-cache", "--jobs", "1"]
        self._capture.readouterr()
        build_app(arguments)(arguments, "cpprewrite", standalone_mode=False)
        return Output(*self._capture.readouterr())

    def refusal(self, *arguments):
        """The error of a command that must fail and change nothing."""
        before = self.state()
        with pytest.raises(CppRewriteError) as caught:
            self.run(*arguments)
        assert self.state() == before
        return str(caught.value)

    def files(self):
        found = (path for path in self.root.rglob("*") if ".git" not in path.parts)
        return {
            path.relative_to(self.root).as_posix(): path.is_file() and path.read_bytes()
            for path in found
        }

    def state(self):
        if not (self.root / ".git").exists():
            return self.files()
        views = (["for-each-ref"], ["ls-files", "--stage"], ["branch", "--show-current"])
        return self.files(), *(self.git(*view) for view in views)

    def branches(self, prefix="cpprewrite"):
        listing = self.git("branch", "--list", "--format=%(refname) %(objectname)", f"{prefix}/*")
        return dict(
            line.removeprefix(f"refs/heads/{prefix}/").split() for line in listing.splitlines()
        )

    def parts(self):
        """The files of each part's own commit."""
        return {
            name: self.git("diff", "--name-only", f"{tip}^", tip).splitlines()
            for name, tip in self.branches().items()
        }

    def assert_parts_merge_to_applied_tree(self, *options):
        self.git("switch", "--quiet", "--detach")
        for tip in reversed(self.branches().values()):
            self.git("merge", "--quiet", "--no-edit", tip)
        merged = self.git("rev-parse", "HEAD^{tree}")
        self.git("switch", "--quiet", "main")
        self.run("apply", "--branch", "applied", *options)
        assert merged == self.git("rev-parse", "applied^{tree}")
        self.git("switch", "--quiet", "main")
        self.git("branch", "-D", "applied")


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    for name in [
        name for name in os.environ if name.startswith(("GIT_", "GH_")) or name == "EMAIL"
    ]:
        monkeypatch.delenv(name)
    identity = "[user]\nname = test\nemail = test@example.com\nuseConfigOnly = true\n"
    (tmp_path / "gitconfig").write_text(identity)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    root = tmp_path / "my 项目"
    root.mkdir()
    monkeypatch.chdir(root)
    return Project(root, capsys)


@pytest.fixture
def three_modules(project):
    names = ("io/read", "io/write", "ops/add", "ops/mul", "nn/norm", "nn/conv")
    project.commit({f"{name}.cc": project.hazards(name.split("/")[1]) for name in names})
    return project
