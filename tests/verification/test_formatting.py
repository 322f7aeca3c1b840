from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.formatting import format_edits
from cpprewrite.engine.verification.draft import Revision

STYLE = "BasedOnStyle: Google\nColumnLimit: 40\nLineEnding: LF\n"


def test_only_the_edited_statements_are_formatted(blunt):
    lines = [
        b"void f( ) {",
        b"  int   untouched=1 ;  // \xd6\xd0\xce\xc4",
        b"     int wide_a = g(11111111, 222222222222,3);",
        b"     int   also_untouched=1 ;",
        b"}",
    ]
    result = blunt({"a.cc": b"\r\n".join(lines), ".clang-format": STYLE})
    lines[2:3] = [b"     long wide_a =", b"      g(11111111, 222222222222, 3);"]
    assert result.after["a.cc"].split(b"\r\n")[:2] == lines[:2]
    assert result.after["a.cc"].split(b"\r\n")[3:] == lines[3:]


def test_a_file_that_met_the_style_still_does(blunt):
    source = "int wide_a;  // one\nint b;       // two\n"
    result = blunt({"a.cc": source, ".clang-format": STYLE})
    assert result.after["a.cc"] == b"long wide_a;  // one\nint b;        // two\n"


def test_nothing_is_formatted_without_a_style_or_when_turned_off(blunt):
    expected = {"a.cc": b"long   wide_a=1;"}
    assert blunt({"a.cc": "int   wide_a=1;"}).after == expected
    assert blunt({".clang-format": STYLE}, format_edits=False).after == expected


def test_a_broken_style_costs_only_the_formatting(blunt):
    result = blunt({"a.cc": "int   wide_a;", ".clang-format": "NoSuchKey: 1\n"})
    assert result.after == {"a.cc": b"long   wide_a;"}
    assert "NoSuchKey" in result.notes[0]


def test_formatting_shows_its_progress(tmp_path):
    (tmp_path / ".clang-format").write_text(STYLE)
    draft = {"a.cc": Revision(b"int  a;\n", b"int  a;\n", is_new=True)}
    shown = []
    formatted = format_edits(draft, Settings(tmp_path), [], lambda *step: shown.append(step))
    assert formatted["a.cc"].text == b"int a;\n"
    assert shown == [("Formatting", 0, 1), ("Formatting", 1, 1)]
