"""The ways into a project: pip, pre-commit and the sample workflow."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from cpprewrite.syntax.tree import SOURCE_SUFFIXES
from workspace import CLEAN, HAZARD, HEAD, function

CHECKOUT = Path(__file__).parents[2]
SHIPPED = ["pyproject.toml", "README.md", ".gitignore", ".pre-commit-hooks.yaml"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture
def source_repository(workspace, tmp_path):
    """The working files of this project, committed."""
    copy = tmp_path / "source"
    for folder in ("src", "codemods", "templates"):
        shutil.copytree(CHECKOUT / folder, copy / folder)
    for name in SHIPPED:
        shutil.copy(CHECKOUT / name, copy)
    for command in ("init", "add --all", "commit --message Copy", "tag v0"):
        workspace.git("-C", copy, *command.split())
    return copy


@pytest.fixture(autouse=True)
def on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def test_installed_from_a_git_url_it_has_its_codemods_and_templates(
    workspace, source_repository, tmp_path
):
    """pip builds a wheel and installs that, so this covers both."""
    target = tmp_path / "installed"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    url = f"git+{source_repository.as_uri()}"
    done = run(sys.executable, "-m", "pip", "install", *offline, "--target", target, url)
    assert done.returncode == 0, done.stderr
    shutil.rmtree(source_repository)
    for folder in ("codemods", "templates"):
        files = [p for p in (CHECKOUT / folder).rglob("*.*") if p.suffix != ".pyc"]
        assert all((target / "cpprewrite" / p.relative_to(CHECKOUT)).exists() for p in files)

    header = target / "cpprewrite/templates/default/checks.h.j2"
    header.write_text("// The installed template.\n" + header.read_text())
    call = 'extern "C" void take(int n);\nvoid f(std::vector<float>& v) { take(v.size()); }\n'
    workspace.write({"a.cc": HEAD + call})
    done = run(target / "bin/cpprewrite", "diff", env=os.environ | {"PYTHONPATH": str(target)})
    assert "+// The installed template." in done.stdout, done.stderr


def test_the_hooks_block_and_fix_under_pre_commit(
    workspace, source_repository, tmp_path, monkeypatch
):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    # With this language the hooks run the program under test, and nothing is downloaded.
    hooks = [{"id": name, "language": "system"} for name in ("cpprewrite", "cpprewrite-apply")]
    config = {"repos": [{"repo": str(source_repository), "rev": "v0", "hooks": hooks}]}
    workspace.commit({".pre-commit-config.yaml": json.dumps(config), "old.cc": HAZARD})
    staged = {"a b.cu": HAZARD, "third_party/c.cc": HAZARD, "d.cc": CLEAN, "notes.txt": ""}
    workspace.write(staged).git("add", "--all")

    first = run("pre-commit", "run")
    assert first.returncode == 1 and "files were modified by this hook" in first.stdout
    assert re.findall(r"(?m)^(.*):4:7: narrowing", first.stdout) == ["a b.cu"]
    assert workspace.git("diff", "--name-only") == "a b.cu"
    workspace.git("add", "--all")
    assert run("pre-commit", "run", "cpprewrite").returncode == 0


def test_the_hooks_take_every_suffix_that_is_read():
    for hook in yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text()):
        assert [s for s in SOURCE_SUFFIXES if not re.search(hook["files"], f"a{s}")] == []


def test_the_sample_workflows_commands_do_their_jobs(workspace, monkeypatch):
    workflow = yaml.safe_load((CHECKOUT / "docs/github-workflow.yml").read_text())
    steps = workflow["jobs"]["overflow"]["steps"]
    annotate, report = (s["run"] for s in steps if s.get("run", "").startswith("cpprewrite"))
    workspace.commit({"a.cc": HAZARD})
    workspace.git("update-ref", "refs/remotes/origin/main", "HEAD")
    workspace.commit({"a.cc": HAZARD + function("added")})
    monkeypatch.setenv("GITHUB_BASE_REF", "main")

    done = run("bash", "-ec", annotate)
    assert (done.returncode, re.findall(r"file=(.*?),line=(\d+)", done.stdout)) == (
        1,
        [("a.cc", "8")],
    )
    assert run("bash", "-ec", report).returncode == 0
    assert (
        len(json.loads(workspace.read(steps[-1]["with"]["sarif_file"]))["runs"][0]["results"]) == 2
    )
