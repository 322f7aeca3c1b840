"""However a user writes a protected path, it is honoured or the run says why not."""

import os

import pytest

import cpprewrite
from cpprewrite.engine.config.loading import load_settings
from workspace import HEAD, function

TREE = {"src/a.cc": HEAD + function("a"), "api/public/b.cc": HEAD + function("b")}
SPELLINGS = [
    "{root}/api/public/",
    "{root}/api/*/b.cc",
    "{link}/api/public",
    "~/tree/api/public/",
    "api\\public\\",
    ".\\api\\public\\*.cc",
    "api//public",
    "src/../api/./public/",
    "../tree/api/public",
    "shortcut/",
    "b\\.cc",
]


@pytest.fixture
def spelled(workspace, tmp_path, monkeypatch, request):
    workspace.write(TREE)
    monkeypatch.setenv("HOME", str(tmp_path))
    os.symlink(workspace.root, tmp_path / "link")
    os.symlink("api/public", "shortcut")
    return request.param.format(root=workspace.root, link=tmp_path / "link")


@pytest.mark.parametrize("spelled", SPELLINGS, indirect=True)
def test_every_spelling_of_a_path_is_honoured(workspace, spelled):
    assert workspace.paths("-j1", "--exclude", spelled) == ["src/a.cc"]
    workspace.write({"cpprewrite.toml": f"jobs = 1\ninclude = ['{spelled}']"})
    assert workspace.paths() == ["api/public/b.cc"]
    workspace.write({"cpprewrite.toml": f"jobs = 1\nfrozen = ['{spelled}']"})
    ran = workspace.run("diff")
    assert "src/a.cc" in ran.out and "b.cc" not in ran.out
    assert "warning" not in ran.err


def test_an_absolute_path_keeps_its_meaning_under_a_deeper_root(workspace):
    config = f"exclude = ['{workspace.root}/api/public/', 'a.cc']\n[modules]\nm = ['api\\public']"
    settings = workspace.write({"cpprewrite.toml": config, **TREE}) and load_settings(root="api")
    assert (settings.exclude, settings.modules) == (("/public/", "a.cc"), {"m": ("/public",)})
    assert settings.warnings == ()


def test_a_frozen_link_protects_the_file_that_it_leads_to(workspace):
    workspace.write({"cpprewrite.toml": "frozen = ['api/']", **TREE})
    os.symlink("../src/a.cc", "api/a.cc")
    assert workspace.run("diff").out == ""


@pytest.mark.parametrize(
    "text, message",
    [
        ("frozen = ['C:\\work\\api']", "absolute Windows path"),
        ("frozen = ['/home/ci/tree/api/public/']", "did you mean '/api/public/'?"),
        ('exclude = ["src\\tests"]', "backslash in double quotes"),
        ("[modules]\nm = ['src/']\nfrozen = ['api/']", "'frozen' stands under [modules]"),
        ("[modules]\ninclude = ['src/']", "'include' stands under [modules]"),
        ("[options]\nexclude = ['api\\public']", "'exclude' stands under [options]"),
        ("[options]\nfrozen = 'b.cc'", "'frozen' stands under [options]"),
        ("[profile-additions.functions]\nfrozen = ['api/']", "[profile-additions.functions]"),
        ("frozen = ['api/']\n[tool.cpprewrite]", "'frozen' stands outside [tool.cpprewrite]"),
    ],
)
def test_an_entry_that_cannot_be_honoured_stops_the_run(workspace, text, message):
    assert message in workspace.write({"cpprewrite.toml": text, **TREE}).error("apply")


def test_a_table_may_use_a_keys_name_for_something_else(workspace):
    text = "[modules]\ninclude = ['include/']\n[options]\nexclude = ['memcpy']\nfixes = 'all'\n"
    text += "kernel-index = 'widen'\n[profile-additions.functions]\nfrozen = ['api']"
    workspace.write({"cpprewrite.toml": text, "include/c.h": "", **TREE})
    settings = load_settings()
    assert (settings.modules, settings.options["exclude"]) == (
        {"include": ("include/",)},
        ["memcpy"],
    )
    assert [warning.split("'")[1] for warning in settings.warnings] == [
        "include",
        "exclude",
        "fixes",
    ]


def test_only_an_entry_that_matches_nothing_gets_a_warning(workspace):
    text = "frozen = ['API/', 'public/', '*.{cc,h}']\nexclude = ['out/', '*.md', '!/lib/', '../x']"
    files = {".gitignore": "out/", "src/out/c.cc": "", "docs/x.md": ""}
    workspace.write({"cpprewrite.toml": text, **files, **TREE})
    lines = workspace.run("check", "--exclude", "tset").err.splitlines()
    warned = [line.split("'")[-2] for line in lines if "matches nothing" in line]
    assert sorted(warned) == ["!/lib/", "*.{cc,h}", "../x", "API/", "tset"]
    assert any("'API/' matches nothing" in note for note in cpprewrite.diff().notes)
