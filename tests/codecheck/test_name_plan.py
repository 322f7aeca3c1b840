import re
import tomllib

import pytest

from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.name_plan import with_name_plan
from cpprewrite.errors import CppRewriteError
from support import run_cli

RULE = "magic-number"
SOURCE = """\
int f(int rank, int width) {
    if (rank >= 3) width += 8;
    if (rank >= 3) width += 8;
    return width * 2;  // "宽"
}
"""


def plan(*constants):
    tables = (f'[[constant]]\nname = "{n}"\npath = "a.cc"\nsites = {s}\n' for n, s in constants)
    return "version = 1\n" + "".join(tables)


def apply(tree):
    done = run_cli("apply", "--root", ".", "--names", "names.toml", cwd=tree.root, text=True)
    assert done.returncode == 0, done.stderr
    return tree.read("a.cc")


def test_the_first_run_writes_the_plan_and_the_second_applies_it(tree):
    tree.write(SOURCE)
    assert apply(tree) == SOURCE
    edited = tree.read("names.toml").replace("MIN_RANK_3D", "VOLUME").replace("WIDTH_STEP", "")
    tree.write({"names.toml": edited, "a.cc": "// Lines have moved.\n\n" + SOURCE})
    text = apply(tree)
    assert text.count("if (rank >= VOLUME) width += 8;") == 2
    assert "width * WIDTH_FACTOR" in text
    assert apply(tree) == text
    tree.compile()


def fix_by(tree, source, *constants):
    tree.write({"names.toml": plan(*constants)})
    settings = with_name_plan(Settings(tree.root), tree.root / "names.toml")
    return tree.fix(source, options=settings.options, fixes="safe")


def test_like_lines_can_be_split_and_dropped(tree):
    site = "if (rank >= `3`) width += 8;"
    step = "if (rank >= 3) width += `8`;"
    text = fix_by(tree, SOURCE, ("A", [f"2: {site}"]), ("B", [f"3: {site}"]), ("C", [f"3: {step}"]))
    assert "if (rank >= A) width += 8;\n    if (rank >= B) width += C;" in text


def test_an_existing_constant_is_reused_only_at_its_value(tree):
    source = "constexpr int PAIR = 2;\n" + SOURCE
    sites = ["5: return width * `2`;", "3: if (rank >= `3`) width += 8;"]
    text = fix_by(tree, source, ("PAIR", sites))
    assert text == source.replace("width * 2", "width * PAIR")
    assert any("`PAIR` is taken" in finding.message for finding in tree.result.remaining)


def test_one_name_for_two_values_is_refused(tree):
    sites = ["4: return width * `2`;", "2: if (rank >= `3`) width += 8;"]
    assert fix_by(tree, SOURCE, ("BOTH", sites)) == SOURCE
    assert any("unlike value" in finding.message for finding in tree.result.remaining)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "version = 1"),
        ("version = ", "Invalid value"),
        ("version = 1\nconstant = 3", r"\[\[constant\]\]"),
        ("version = 1\n[[constant]]\nname = 'A'", "a name, a path and sites"),
        (plan(("int", [])), "cannot be the name"),
        (plan(("A; exit(0)", [])), "cannot be the name"),
        (plan(("A", ["somewhere"])), "is not a site"),
        (b"\xff\xfe", "decode"),
    ],
)
def test_a_bad_plan_is_named_with_its_fault(tree, text, cause):
    tree.write({"names.toml": text})
    with pytest.raises(CppRewriteError, match=f"names.toml: .*{cause}"):
        with_name_plan(Settings(tree.root), tree.root / "names.toml")


def test_placeholders_come_first_and_each_name_has_its_evidence(tree):
    tree.write("""
        int f(const int* shape, int rank, int seed) {
            int height = shape[2];
            if (rank >= 16) height = 0;
            return height + (seed ^ 77);
        }
    """)
    assert with_name_plan(Settings(tree.root), tree.root / "names.toml") is None
    text = tree.read("names.toml")
    names = [constant["name"] for constant in tomllib.loads(text)["constant"]]
    assert names == ["SEED_MASK", "MIN_RANK", "HEIGHT_DIM"]
    assert text.index("These need a name") < text.index("SEED_MASK") < text.index("Proposed from")
    assert '# No evidence of what it means\nname = "SEED_MASK"' in text
    assert '# Named from: the variable `height`\nname = "HEIGHT_DIM"' in text


def test_a_comment_in_any_encoding_stays_a_comment_of_the_plan(tree):
    tree.write(b'int f(int n) {\r\n  return n * 2;  // 2: ping pong, \xd6\xd0\x0c\x7f"\r\n}')
    assert apply(tree).count("PING_PONG") == 0
    assert apply(tree).count("PING_PONG") == 2


def test_a_plan_of_the_first_release_applies_whole(tree):
    released = """
        version = 1

        [[constant]]
        name = "MIN_RANK_3"
        path = "a.cc"
        sites = [
            "3: if (rank >= `3`) width += cells[2];",
        ]

        [[constant]]
        name = "CELLS_INDEX_2"
        path = "a.cc"
        sites = [
            "3: if (rank >= 3) width += cells[`2`];",
        ]

        [[constant]]
        name = "WIDTH_DIVISOR"
        path = "a.cc"
        sites = [
            "4: return (width + `31`) / 32;",
            "4: return (width + 31) / `32`;",
        ]
    """
    source = """
        int f(int rank, int width, int cells[8]) {
            // The plan knows nothing of the extent.
            if (rank >= 3) width += cells[2];
            return (width + 31) / 32;
        }
    """
    tree.write({"names.toml": released, "a.cc": source})
    text = apply(tree)
    assert "if (rank >= MIN_RANK_3) width += cells[CELLS_INDEX_2];" in text
    assert "(width + (WIDTH_DIVISOR - 1)) / WIDTH_DIVISOR" in text
    assert "int cells[8]" in text
    tree.compile()


def test_two_headers_are_not_given_one_constant_each_of_one_name(tree):
    files = {
        "a.cc": '#include "one.h"\n#include "two.h"\n',
        "one.h": "void f(int a[4]);\n",
        "two.h": "void g(int a[4]);\n",
    }
    tree.write(files)
    apply(tree)
    edited = re.sub(r'name = "\w+"', 'name = "SIDES"', tree.read("names.toml"))
    tree.write({"names.toml": edited})
    run_cli("apply", "--root", ".", "--names", "names.toml", cwd=tree.root)
    assert [tree.read(path) for path in files] == list(files.values())


def test_a_renamed_extent_is_shared_by_the_prototype_and_the_definition(tree):
    source = '#include "a.h"\nint f(int cells[4]) {\n    return cells[0];\n}\n'
    tree.write({"a.cc": source, "a.h": "#pragma once\nint f(int cells[4]);\n"})
    apply(tree)
    tree.write({"names.toml": re.sub(r'name = "\w+"', 'name = "SIDES"', tree.read("names.toml"))})
    assert apply(tree) == source.replace("4", "SIDES")
    tree.compile()
