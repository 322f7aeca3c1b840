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
    edited = tree.read("names.toml").replace("MIN_RANK_3", "VOLUME").replace("WIDTH_STEP", "")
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
