import pytest

from cpprewrite.errors import CppRewriteError

SOURCE = """#include "inc.h"
void f() {
  int wide_bad = 0;
  int wide_good = 0;
  int wide_format = 0;
  int* p = &wide_bad;
  __builtin_printf("%d", wide_format);
}
"""


@pytest.mark.parametrize("name", ["a.cc", "it's $(touch hit) `here`.cc"])
def test_the_users_compiler_convicts_and_the_tree_is_untouched(blunt, tmp_path, name):
    command = f'g++ -Wformat -I{tmp_path}/inc -c "{{file}}" -o out.o && test ! -e hit'
    result = blunt({name: SOURCE, "inc/inc.h": ""}, verify_command=command)
    assert result.verdicts == {"wide_good": "verified"}
    assert result.reasons["wide_bad"].startswith(f"new error at {name}:6: cannot convert")
    assert "format warning" in result.reasons["wide_format"]
    assert {path.name for path in tmp_path.iterdir()} == {name, "inc"}
    assert (tmp_path / name).read_text() == SOURCE


def test_an_edited_header_is_seen_through_the_commands_own_paths(blunt, tmp_path):
    files = {
        "inc/api.h": "void fill(int* wide_out);",
        "a.cc": "#include <api.h>\nint n; auto g = (fill(&n), 0);",
    }
    result = blunt(files, verify_command=f"g++ -fsyntax-only -I{tmp_path}/inc {{file}}")
    assert "a.cc:2" in result.reasons["wide_out"]


def test_a_command_that_only_has_a_status(blunt):
    files = {"a.cc": "int wide_a;\nint wide_b;\n#if X\nint wide_c;\n#endif\n"}
    result = blunt(files, verify_command="! grep -q 'long wide_b' {file}")
    assert result.reasons == {"wide_b": "the verify command failed with status 1"}
    assert result.verdicts["wide_a"] == "verified"
    assert "does not show" in result.verdicts["wide_c"]


def test_a_command_that_failed_before_verifies_nothing(blunt):
    result = blunt({"a.cc": "int wide_a;"}, verify_command="false {file}")
    assert result.verdicts == {"wide_a": "not verified: the code did not compile before"}


def test_a_missing_program_is_an_error(blunt):
    with pytest.raises(CppRewriteError, match=r"cannot run the verify command.*no-such-compiler"):
        blunt({"a.cc": "int wide_a;"}, verify_command="no-such-compiler {file}")


def test_a_whole_build_verifies_only_what_it_is_seen_to_compile(blunt, tmp_path):
    files = {"a.cc": "int wide_a;\n", "b.cc": "int wide_b;\n"}
    files["build.sh"] = f"g++ -fsyntax-only a.cc {tmp_path}/b.cc\n"
    assert blunt(files, verify_command="sh build.sh").verdicts == {
        "wide_a": "verified",
        "wide_b": "not verified: no compiled file includes it",
    }
    assert all("does not show" in v for v in blunt({}, verify_command="true").verdicts.values())
