import pytest

from cpprewrite.engine.analysis.inspection import describe_place, parse_location
from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.typesys.facts import Facts
from support import analysis_of, run_cli, write_tree

FILES = {
    "shape.h": "struct Shape { long total() const; };\n",
    "a.cu": "\ufeff// note\r\n__global__ void k(Shape s) {\r\n"
    "\t/* 元素 */ int n = s.total();\r\n\tg(1 2);\r\n}",
}


@pytest.fixture
def describe(tmp_path):
    view = ProjectView(analysis_of(write_tree(tmp_path, FILES)).project)
    return lambda *place: "\n".join(describe_place(view.open("a.cu"), Facts(view), *place))


def test_line_shows_types_from_other_files(describe):
    text = describe(3, None)
    assert "function: k (kernel, may not throw)" in text
    assert "`s.total()` type long (64-bit, signed) calls shape.h:1" in text


def test_columns_count_characters(describe):
    (marked,) = [line for line in describe(3, 15).splitlines() if line.startswith(">")]
    assert "identifier `n`" in marked


def test_a_function_is_shown_without_its_body(describe):
    assert "parameter_declaration `Shape s`" in describe(2, None)
    assert "call_expression" not in describe(2, None)


def test_places_without_a_node(describe):
    assert "No node is here" in describe(1, None)
    assert "does not parse" in describe(4, None)


@pytest.mark.parametrize("place", [(0, None), (6, None), (3, 0), (3, 99)])
def test_places_outside_the_file(describe, place):
    with pytest.raises(CppRewriteError, match="has"):
        describe(*place)


def test_location_forms():
    assert parse_location("a:b.cu:3") == ("a:b.cu", 3, None)
    assert parse_location("a.cu:3:14:") == ("a.cu", 3, 14)


@pytest.mark.parametrize("location", ["a.cu", "absent.cu:1", ".:1", "wide.cu:1"])
def test_bad_location_is_one_line(tmp_path, location):
    write_tree(tmp_path, FILES | {"wide.cu": "int a;".encode("utf-16")})
    result = run_cli("inspect", location, "--no-cache", cwd=tmp_path, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "internal" not in result.stderr
