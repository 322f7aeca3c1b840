import pytest

from cpprewrite.semantics.project.copies import find_copies
from workspace import HEAD

FILLER = {f"more/{number}.h": "" for number in range(20)}
HEADER = "long total(int count);\n"
DEFINITION = '#include "api.h"\nlong total(int count) { return count; }\n'
CALLER = (
    HEAD + '#include "api.h"\nlong f(const std::vector<float>& v) { return total(v.size()); }\n'
)
PROJECT = {"api.h": HEADER, "api.cc": DEFINITION, "user.cc": CALLER, **FILLER}


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def edited(workspace, path):
    diff = workspace.run("diff", "--root", ".", "--fixes", "all", path).out
    return sorted(line[6:] for line in diff.splitlines() if line.startswith("+++ b/"))


def test_copies_are_siblings_with_mostly_the_same_files():
    other = {f"other{number}.h": "" for number in range(30)}
    paths = [*under("a/v1", PROJECT), *under("a/v1.1", FILLER), *under("a/tools", other), "x.h"]
    assert list(find_copies(paths)) == [["a/v1.1/", "a/v1/"]]
    assert list(find_copies(["cpu/add.cc", "gpu/add.cc", *FILLER, *other])) == []


def test_a_fix_in_one_copy_leaves_the_others_alone(workspace):
    workspace.write(under("v1", PROJECT) | under("v1.1", PROJECT) | under("v10", PROJECT))
    for copy in ("v1", "v1.1", "v10"):
        assert edited(workspace, copy) == [f"{copy}/api.cc", f"{copy}/api.h"]


def test_each_copy_has_its_own_types(workspace):
    wide = {path: text.replace("int count", "long count") for path, text in PROJECT.items()}
    workspace.write({"cpprewrite.toml": "jobs = 1"} | under("new", wide) | under("old", PROJECT))
    assert workspace.paths() == ["old/user.cc"]


@pytest.mark.parametrize("header", ["api.h", "cpu/api.h"])
def test_backends_that_share_a_header_change_together(workspace, header):
    backend = {"api.cc": DEFINITION, "user.cc": CALLER, **FILLER}
    workspace.write({header: HEADER} | under("cpu", backend) | under("gpu", backend))
    assert edited(workspace, "cpu") == sorted([header, "cpu/api.cc", "gpu/api.cc"])


def test_a_cached_result_does_not_outlast_the_copies(workspace):
    workspace.write(under("a", PROJECT) | under("b", PROJECT)).report()
    workspace.write({f"b/new/{number}.h": "" for number in range(20)})
    assert workspace.report() == workspace.report("--no-cache")
    assert "b/api.h" in edited(workspace, "a")
