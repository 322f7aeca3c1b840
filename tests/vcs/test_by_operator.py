import pytest

import cpprewrite
from cpprewrite.vcs.grouping import slug

SHARED = """\
#pragma once
#include <torch/extension.h>
inline int64_t last_of(at::Tensor x) {
  int shared_count = x.numel();
  return shared_count - 1;
}
"""


def helper(name):
    return f"""\
inline int64_t {name}_cells(at::Tensor x) {{
  int {name}_count = x.numel();
  return {name}_count;
}}
"""


def entry(name, family):
    return f"""\
int64_t {name}(at::Tensor x) {{
  int {name}_total = x.numel();
  return {name}_total + {family}_cells(x) + last_of(x);
}}
"""


@pytest.fixture
def extension(project):
    """Each operator has a fix in each of two folders, and both run one shared helper."""
    files = {"common/shared.h": SHARED, "tools/unused.cc": project.hazards("unused")}
    for name in ("pool", "warp"):
        files[f"common/{name}.h"] = f'#include "shared.h"\n{helper(name)}'
        files[f"ops/{name}.cc"] = f'#include "../common/{name}.h"\n{entry(name, name)}'
    binding = 'm.def("pool", &pool); m.def("warp", &warp);'
    project.commit(files | {"bind.cc": f"PYBIND11_MODULE(ext, m) {{ {binding} }}\n"})
    return project


def title(project, part):
    return project.git("log", "-1", "--format=%s", f"cpprewrite/{part}")


def test_parts_hold_whole_operators_and_the_base_only_what_they_share(extension):
    extension.run("split", "--by", "operator")
    assert extension.parts() == {
        "base": ["common/shared.h"],
        "pool": ["common/pool.h", "ops/pool.cc"],
        "warp": ["common/warp.h", "ops/warp.cc"],
        "other": ["tools/unused.cc"],
    }
    assert title(extension, "pool") == "Fix 32-bit overflow in pool"
    assert title(extension, "base") == "Fix 32-bit overflow in code shared by pool, warp (base)"
    body = (extension.root / ".git/cpprewrite/cpprewrite/warp.md").read_text()
    assert "- `warp`: `x.numel()` = 2,147,483,648 (8 GiB)" in body
    assert "stacks on `cpprewrite/base`" in body
    branches = extension.branches()
    extension.run("split", "--by", "operator")
    assert extension.branches() == branches
    extension.assert_parts_merge_to_applied_tree()


def test_an_operator_is_not_divided_to_meet_a_cap(extension):
    output = extension.run("split", "--by", "operator", "--max-files", "1")
    assert extension.parts()["pool"] == ["common/pool.h", "ops/pool.cc"]
    assert "cpprewrite/pool exceeds a cap, but cannot be divided: pool" in output.err


def test_operators_that_share_most_fixes_go_together(extension):
    alias = "int64_t pool_again(at::Tensor x) { return pool(x); }\n"
    alias += 'TORCH_LIBRARY(ext, m) { m.def("pool_again", &pool_again); }\n'
    extension.commit({"ops/pool.cc": (extension.root / "ops/pool.cc").read_text() + alias})
    extension.run("split", "--by", "operator")
    assert extension.parts()["pool"] == ["common/pool.h", "ops/pool.cc"]
    assert title(extension, "pool") == "Fix 32-bit overflow in pool, pool_again"


def test_the_operators_may_be_defined_outside_the_paths(extension):
    branches = cpprewrite.split("common", by="operator", dry_run=True, jobs=1).branches
    assert branches["cpprewrite/warp"] == ["common/warp.h"]


def test_a_saved_plan_keeps_the_titles(extension, tmp_path):
    extension.run("split", "--by", "operator", "--dry-run", "--save-plan", tmp_path / "plan.toml")
    extension.run("split", "--plan", tmp_path / "plan.toml")
    assert title(extension, "warp") == "Fix 32-bit overflow in warp"


def test_a_released_plan_opens_and_names_the_fixes_that_are_gone(extension, tmp_path):
    gone = "d073c0f6 ops/pool.cc:37: check `x.size(1)`"
    plan = f'version = 1\n\n[[part]]\nname = "base"\nfixes = [\n    "{gone}",\n]\n'
    plan += '\n[[part]]\nname = "ops"\nfiles = [\n    "bind.cc",\n    "ops/pool.cc",\n]\n'
    (tmp_path / "plan.toml").write_text(plan)
    output = extension.run("split", "--plan", tmp_path / "plan.toml")
    assert extension.parts() == {"ops": ["ops/pool.cc"]}
    assert f"a fix that the plan gives to base no longer exists: {gone}" in output.err
    assert "lists bind.cc, where nothing is to be fixed" in output.err


@pytest.mark.parametrize("separator", ["/", "_"])
def test_a_long_branch_name_loses_whole_words(separator):
    words = ["modulated", "deformable", "convolution", "backward", "parameters"] * 2
    name = slug(separator.join(words))
    assert len(name) <= 60 and name.replace("_", "-").split("-") == words[-5:]
    assert slug("x" * 70) == "x" * 70


def test_the_body_says_what_still_breaks_the_operator_in_another_file(project):
    kernel = """\
__global__ void twice(float* p, int n) {
  if (blockIdx.x * 256LL + threadIdx.x < n) p[blockIdx.x * 256LL + threadIdx.x] *= 2;
}
void launch(float* p, int n) { twice<<<(n + 255) / 256, 256>>>(p, n); }
"""
    host = """\
#include <torch/extension.h>
void launch(float* p, int n);
void scale(at::Tensor x) { launch(x.data_ptr<float>(), x.numel()); }
PYBIND11_MODULE(ext, m) { m.def("base", &scale); }
"""
    project.commit({"k.cu": kernel, "ops.cc": host})
    project.run("split", "--by", "operator")
    assert project.parts() == {"base-operator": ["k.cu"]}
    body = (project.root / ".git/cpprewrite/cpprewrite/base-operator.md").read_text()
    assert "`ops.cc`, in `scale`: `x.numel()` (narrowing): the fix needs review" in body
