import re
import tomllib
from pathlib import Path

import pytest

from cpprewrite.engine.config import loading as config
from cpprewrite.engine.config.loading import load_settings
from workspace import HAZARD

TWO_FILES = {"src/a.cc": HAZARD, "tests/b.cc": HAZARD}


@pytest.mark.parametrize(
    "name, heading", [("cpprewrite.toml", ""), ("pyproject.toml", "[tool.cpprewrite]\n")]
)
def test_the_config_is_found_upward_and_sets_the_root(workspace, monkeypatch, name, heading):
    workspace.write({name: heading + 'exclude = ["b.cc"]', "x/y/a.cc": HAZARD, "x/y/b.cc": HAZARD})
    workspace.write({"elsewhere.cc": HAZARD})
    monkeypatch.chdir("x/y")
    assert workspace.paths() == ["x/y/a.cc"]


def test_another_tools_pyproject_is_passed_over(workspace, monkeypatch):
    workspace.write({"cpprewrite.toml": "jobs = 3", "x/pyproject.toml": "not toml ["})
    monkeypatch.chdir("x")
    assert load_settings().jobs == 3


def test_the_search_stops_at_the_top_of_the_repository(workspace, monkeypatch):
    (workspace.root.parent / "cpprewrite.toml").write_text("nonsense = 1")
    workspace.commit(TWO_FILES)
    monkeypatch.chdir("src")
    assert load_settings().root == workspace.root


@pytest.mark.parametrize(
    "text, message",
    [
        ('selct = ["narrowing"]', "unknown key 'selct'; did you mean 'select'?"),
        ('select = "narrowing"', "'select' must be a list of strings"),
        ("jobs = -1", "'jobs' must be a whole number"),
        ("jobs = true", "'jobs' must be a whole number"),
        ('fixes = "some"', "must be one of safe, all, not 'some'"),
        ("version = 99", "upgrade cpprewrite"),
        ("select = [", "cpprewrite.toml: "),
        ("a = " + "[" * 200_000, "cpprewrite.toml: "),
        ('check-header = "../x.h"', "under the root"),
        ('plugins = ["evil.py"]', "can run code"),
        ('verify-command = "make"', "can run code"),
        ('scheduler = "somewhere"', "can run code"),
        ("jobs = 1 # 注释".encode("gbk"), "must be UTF-8"),
        ("jobs = 1".encode("utf-16"), "must be UTF-8"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_faulty_config_is_named_with_its_fault(workspace, text, message):
    assert message in workspace.write({"cpprewrite.toml": text}).error("check")


def test_bom_crlf_and_tabs_make_no_difference(workspace):
    text = '\ufeff# 注释\r\nexclude\t=\t[\r\n"tests/"]\njobs = 1'
    assert workspace.write({"cpprewrite.toml": text, **TWO_FILES}).paths() == ["src/a.cc"]


def test_a_flag_replaces_a_value_but_adds_to_what_is_left_out(workspace):
    workspace.write({"cpprewrite.toml": 'fixes = "all"\nexclude = ["a"]\nignore = ["narrowing"]'})
    settings = load_settings(fixes="safe", exclude="b")
    assert (settings.fixes, settings.exclude) == ("safe", ("a", "b"))
    assert load_settings(select="narrowing").ignore == ()


def test_globs_keep_their_meaning_under_a_deeper_root(workspace):
    workspace.write({"cpprewrite.toml": 'exclude = ["/lib/tests/", "/src/"]'})
    workspace.write({f"lib/{path}": text for path, text in TWO_FILES.items()})
    assert workspace.paths("--root", "lib") == ["src/a.cc"]


def test_init_writes_a_config_whose_every_example_is_valid(workspace):
    workspace.write({"a.cc": '#include "paddle/phi/core/dense_tensor.h"\n'})
    assert workspace.run("init").status == 0
    text = workspace.read("cpprewrite.toml").decode()
    assert tomllib.loads(text)["profile"] == "paddle"
    assert "already holds a config" in workspace.error("init")
    workspace.write({"cpprewrite.toml": re.sub(r"# ([\w-]+ = )", r"\1", text)})
    assert load_settings().frozen == ("include/public/",)


def test_the_manual_lists_every_key():
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text()
    assert [key for key in config._KEYS if f"`{key}`" not in manual] == []
