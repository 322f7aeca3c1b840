import gc
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpprewrite.server import handlers
from cpprewrite.server.positions import Text
from cpprewrite.syntax.tree import Node
from editor import BOUNDED_HOST, HOST, KERNEL, OPERATOR, Editor, index_of, marked, places
from workspace import CLEAN, HAZARD, HEAD, function

PRODUCT = [("product-overflow", 4)]
NARROWING = [("narrowing", 4)]


@pytest.fixture
def start(workspace, monkeypatch):
    monkeypatch.setattr(handlers, "_PAUSE_SECONDS", 0)
    editors = []

    def started(files, **options):
        editors.append(Editor(workspace.write(files).root, **options))
        return editors[-1]

    yield started
    for editor in editors:
        editor.quit()
        gc.unfreeze()
        assert "internal error" not in json.dumps(editor.received)


def test_a_diagnostic_has_the_witness_and_the_related_lines(start):
    editor = start(OPERATOR)
    (found,) = editor.open("zero.cuh")
    assert marked(KERNEL, found["range"]) == "(n * channels + c) * plane + i"
    assert "`clear`" in found["message"] and "8 GiB" in found["message"]
    related = [each["location"] for each in found["relatedInformation"]]
    in_host = [marked(HOST, r["range"]) for r in related if r["uri"] == editor.uri("clear.cu")]
    assert "int plane = x.size(2);" in in_host


def test_it_reports_what_check_of_the_whole_tree_does(start, workspace):
    shutil.copytree(Path(__file__).parents[2] / "examples", workspace.root, dirs_exist_ok=True)
    editor = start(OPERATOR)
    findings = workspace.report()["findings"]
    for path in {"clear.cu", *(each["path"] for each in findings)}:
        expected = [(each["rule"], each["line"]) for each in findings if each["path"] == path]
        assert places(editor.open(path)) == expected


def test_unsaved_text_is_checked_and_reaches_neither_disk_nor_cache(start, workspace):
    editor = start({"a.cc": HEAD + CLEAN})
    assert editor.open("a.cc") == []
    assert places(editor.change("a.cc", HAZARD)) == NARROWING
    assert places(editor.open("new.cc", HAZARD)) == NARROWING
    assert workspace.places() == []
    editor.notify("didClose", "a.cc")
    assert editor.diagnostics("a.cc") == []


def test_the_first_answer_to_an_edit_judges_that_function_and_moves_the_rest(start):
    editor = start({"a.cc": HEAD + CLEAN + function("last")})
    editor.open("a.cc")
    editor.change("a.cc", HEAD + function("first") + function("last"))
    both = [("narrowing", 4), ("narrowing", 8)]
    assert list(map(places, editor.published("a.cc"))) == [[("narrowing", 5)], both]


def test_only_the_last_of_a_burst_of_edits_is_analysed(start):
    editor = start({"a.cc": HAZARD})
    editor.open("a.cc")
    editor.send(*(editor.changing("a.cc", "\n" * n + HAZARD) for n in range(1, 6)))
    assert list(map(places, editor.published("a.cc"))) == [NARROWING, [("narrowing", 9)]]


def test_open_files_that_depend_on_an_edit_follow_it(start):
    editor = start(OPERATOR)
    editor.open("zero.cuh"), editor.open("clear.cu")
    editor.change("clear.cu", BOUNDED_HOST)
    assert editor.diagnostics("zero.cuh") == []
    editor.notify("didClose", "clear.cu")
    assert places(editor.diagnostics("zero.cuh")) == PRODUCT


def test_an_edit_to_an_alias_reaches_other_functions(start):
    text = HEAD + "using count_t = long;\n" + function().replace("int ", "count_t ")
    editor = start({"a.cc": text})
    assert editor.open("a.cc") == []
    assert places(editor.change("a.cc", text.replace("= long", "= int"))) == [("narrowing", 5)]
    assert editor.change("a.cc", text) == []


def test_a_change_on_disk_is_seen(start, workspace):
    editor = start(OPERATOR)
    editor.open("zero.cuh")
    workspace.write({"clear.cu": BOUNDED_HOST})
    change = {"uri": editor.uri("clear.cu"), "type": 2}
    editor.send(("workspace/didChangeWatchedFiles", {"changes": [change]}))
    assert editor.diagnostics("zero.cuh") == []


def test_the_config_the_baseline_and_nolint_count(start, workspace):
    workspace.write({"a.cc": HAZARD, "skip/b.cc": HAZARD}).run("baseline", "a.cc")
    config = 'baseline = "cpprewrite-baseline.json"\nexclude = ["skip/"]'
    editor = start({"cpprewrite.toml": config})
    assert editor.open("a.cc") == editor.open("skip/b.cc") == []
    more = HEAD + function("g") + function()
    assert places(editor.change("a.cc", more)) == NARROWING
    assert editor.change("a.cc", more.replace("size();", "size();  // NOLINT", 1)) == []


def test_a_broken_config_gives_one_message_and_mending_it_is_enough(start, workspace):
    editor = start({"a.cc": HAZARD, "cpprewrite.toml": "select = ["})
    (problem,) = editor.open("a.cc")
    assert "cpprewrite.toml" in problem["message"]
    assert editor.change("a.cc", HAZARD + "\n") == [problem]
    assert editor.hover("a.cc", "f_count") is None
    assert len(editor.messages()) == 1
    workspace.write({"cpprewrite.toml": ""})
    assert places(editor.change("a.cc", HAZARD)) == NARROWING


def test_a_config_cannot_make_it_run_code(start, workspace):
    files = {"cpprewrite.toml": 'plugins = ["p.py"]', "p.py": "open('ran', 'w')", "a.cc": HAZARD}
    editor = start(files)
    editor.open("a.cc")
    assert "can run code" in editor.messages()[0]
    assert not (workspace.root / "ran").exists()


def test_half_typed_code_gets_a_hint_and_the_rest_its_findings(start):
    editor = start({"a.cc": HAZARD})
    editor.open("a.cc")
    finding, gap = editor.change("a.cc", HAZARD + "void g() {\n  int n = (3 + ;\n}\n")
    assert finding["code"] == "narrowing" and "does not parse" in gap["message"]
    assert "NUL" in editor.change("a.cc", HAZARD + "\0")[0]["message"]
    assert editor.actions("a.cc", "f_count") == {} and editor.lenses("a.cc") == {}
    assert places(editor.change("a.cc", HAZARD)) == NARROWING


def test_a_kernel_can_be_typed_from_nothing(start):
    editor = start(OPERATOR)
    editor.open("zero.cuh", "")
    for length in range(0, len(KERNEL), 13):
        editor.change("zero.cuh", KERNEL[:length])
    assert places(editor.change("zero.cuh", KERNEL)) == PRODUCT
    assert not editor.messages()


def test_edits_leave_no_objects_behind(start):
    looped = "#define EACH(i) for (int i = 0; i < plane; ++i)\n" + KERNEL.replace(
        "x[", "EACH(j) x["
    )
    editor, counts = start(OPERATOR), []
    editor.open("zero.cuh", looped)
    for number in range(12):
        editor.change("zero.cuh", looped.replace("= 0;\n}", f"= {number};\n}}"))
        counts.append(sum(isinstance(each, Node) for each in gc.get_objects()))
    assert counts[-1] == counts[2]


def test_files_outside_the_editors_folder_are_left_alone(start):
    editor = start({"../elsewhere.cc": HAZARD})
    editor.root = editor.root.parent
    assert editor.open("elsewhere.cc") == []


def test_the_fix_is_what_apply_makes_across_files(start, workspace):
    files = {
        "a.h": "struct Shape {\n  int count;\n};\n",
        "a.cc": '#include <vector>\n#include "a.h"\n'
        "void f(Shape& s, const std::vector<float>& v) {\n  s.count = v.size();\n}\n",
    }
    editor = start(files)
    editor.open("a.cc")
    fix = editor.actions("a.cc", "s.count")["Fix"]
    edited = editor.edited(fix)
    is_safe = "safe fix:" in workspace.run("check").out
    assert fix["isPreferred"] == is_safe != ("needs review" in fix["title"])
    workspace.run("apply", "--fixes", "all")
    assert files | edited == {path: workspace.read(path).decode() for path in files} != files


@pytest.mark.parametrize("path, place", [("zero.cuh", "x[("), ("clear.cu", "clear(")])
def test_the_guard_is_offered_at_the_finding_and_at_the_operator(start, path, place):
    editor = start(OPERATOR)
    editor.open("zero.cuh"), editor.open("clear.cu")
    assert editor.lenses("clear.cu")[2].startswith("breaks at x.size(0) = ")
    edited = editor.edited(editor.actions(path, place)["Guard"])
    assert list(edited) == ["clear.cu"]
    editor.change("clear.cu", edited["clear.cu"])
    assert editor.diagnostics("zero.cuh") == []
    assert [title.split(":")[0] for title in editor.lenses("clear.cu").values()] == ["guarded"]


@pytest.mark.parametrize("encoding, mark", [("gbk", ""), ("utf-8", "\ufeff")])
def test_an_edit_to_a_closed_file_spares_its_encoding(start, encoding, mark):
    host = HOST.replace("  int plane", "  // 平面\n  int plane").replace("\n", "\r\n")
    editor = start(OPERATOR | {"clear.cu": (mark + host).encode(encoding)})
    editor.open("zero.cuh")
    guard = editor.actions("zero.cuh", "x[(")["Guard"]
    after = editor.edited(guard, "utf-8-sig" if mark else encoding)["clear.cu"]
    assert "// 平面\r\n" in after and after.count("\n") == after.count("\r\n") > host.count("\n")


def test_positions_are_in_utf16_and_line_ends_are_kept(start):
    text = HAZARD.replace("  int f_count", "\t/* 😀é\f\u2028 */ int f_count").replace("\n", "\r\n")
    editor = start({"a.cc": text})
    (found,) = editor.open("a.cc")
    assert "f_count" in marked(text, found["range"]) or marked(text, found["range"]) == "v.size()"
    assert editor.hover("a.cc", "f_count =").startswith("`f_count` is `int`")
    actions = editor.actions("a.cc", "f_count =")
    assert "*/ int64_t f_count = v.size();\r\n" in editor.edited(actions["Fix"])["a.cc"]
    silenced = editor.edited(actions["Silence"])["a.cc"]
    assert silenced == text.replace("\t/*", "\t// NOLINTNEXTLINE(narrowing)\r\n\t/*")
    assert editor.change("a.cc", silenced) == []


def test_a_suppression_joins_the_one_that_is_there(start):
    text = HAZARD.replace("  int f_", "  // NOLINTNEXTLINE(other)\n  int f_")
    editor = start({"a.cc": text})
    editor.open("a.cc")
    silenced = editor.edited(editor.actions("a.cc", "f_count =")["Silence"])
    assert silenced == {"a.cc": text.replace("(other)", "(other, narrowing)")}


def test_hover_gives_the_type_the_bounds_and_the_origin(start):
    editor = start(OPERATOR)
    editor.open("zero.cuh")
    shown = editor.hover("zero.cuh", "channels + c")
    assert shown.startswith("`channels` is `int`") and "0 to 2,147,483,647" in shown
    assert "`x.size(1)` in `clear` (clear.cu:6), at most 65,535" in shown
    assert "past its type" in editor.hover("zero.cuh", "* plane + i")
    assert editor.hover("zero.cuh", "x[(") is editor.hover("zero.cuh", "for") is None


def test_an_edit_ends_a_question_about_the_earlier_text(start):
    editor = start(OPERATOR)
    editor.open("clear.cu")
    asking = ("textDocument/codeLens", editor.document("clear.cu"), 99)
    editor.send(asking, editor.changing("clear.cu", BOUNDED_HOST))
    assert editor.answer(99)["error"]["code"] == -32801


TEXTS = st.lists(st.sampled_from(["a", "b ", "é", "😀", "\n", "\r\n", "\f", ";"])).map("".join)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(TEXTS, TEXTS)
def test_edits_lead_from_any_text_to_any_other(before, after):
    text = before
    for edit in reversed(Text(before.encode(), "utf-16").edits_to(after.encode())):
        start, end = (
            index_of(before, {"line": edge.line, "character": edge.character})
            for edge in (edit.range.start, edit.range.end)
        )
        text = text[:start] + edit.new_text + text[end:]
    assert text == after


@pytest.mark.parametrize("encoding, column", [("utf-8", 7), ("utf-16", 4), ("utf-32", 3)])
def test_columns_are_in_the_units_that_the_client_chose(start, encoding, column):
    editor = start({"a.cc": HAZARD}, capabilities={"general": {"positionEncodings": [encoding]}})
    (plain,) = editor.open("a.cc")
    (moved,) = editor.change("a.cc", HAZARD.replace("  int", "  /*😀é */int"))
    assert moved["range"]["start"]["character"] - plain["range"]["start"]["character"] == 4 + column


def test_a_fix_that_adds_a_header_needs_an_editor_that_can_add_files(start):
    text = "#include <vector>\nvoid take(int);\nvoid f(std::vector<float>& v) { take(v.size()); }\n"
    able, unable = start({"a.cc": text}), start({}, capabilities={})
    able.open("a.cc"), unable.open("a.cc")
    edited = able.edited(able.actions("a.cc", "v.size")["Fix"])
    (header,) = edited.keys() - {"a.cc"}
    assert header in edited["a.cc"] and edited[header]
    assert list(unable.actions("a.cc", "v.size")) == ["Silence"]


def test_a_bound_that_matches_nothing_gets_a_message(start):
    editor = start({"a.cc": HAZARD, "cpprewrite.toml": "[bounds]\nnowhere = 4"})
    assert places(editor.open("a.cc")) == NARROWING
    assert ["nowhere" in message for message in editor.messages()] == [True]


def test_an_edit_at_the_top_of_a_closed_file_does_not_repeat_its_mark():
    mark, code = "\ufeff".encode(), b"int f();\n"
    (edit,) = Text(mark + code, "utf-16", is_open=False).edits_to(mark + b"#include <a>\n" + code)
    assert (edit.new_text, edit.range.start.character) == ("#include <a>\n", 0)


def test_no_suppression_goes_into_a_raw_string(start):
    editor = start({"a.cc": HAZARD.replace("  int f_", '  log(R"(rows\ncols)"); int f_')})
    editor.open("a.cc")
    assert list(editor.actions("a.cc", "f_count =")) == ["Fix", "Guard"]


def test_a_folder_that_is_added_brings_in_its_open_files(start):
    editor = start({"../elsewhere.cc": HAZARD})
    editor.root = editor.root.parent
    editor.open("elsewhere.cc")
    added = {"added": [{"uri": editor.root.as_uri(), "name": "above"}], "removed": []}
    editor.send(("workspace/didChangeWorkspaceFolders", {"event": added}))
    assert places(editor.diagnostics("elsewhere.cc")) == NARROWING


def test_the_profile_follows_what_is_saved(start, workspace):
    editor = start({"clear.cu": "\n"})
    editor.open("clear.cu")
    text = "#include <torch/extension.h>\n" + KERNEL + HOST.replace('#include "zero.cuh"', "")
    editor.change("clear.cu", text)
    workspace.write({"clear.cu": text})
    editor.notify("didSave", "clear.cu")
    assert list(editor.edited(editor.actions("clear.cu", "x[(")["Guard"])) == ["clear.cu"]


def test_a_root_that_is_no_folder_is_an_error(workspace):
    ran = workspace.run("server", "--root", "gone")
    assert ran.status == 2 and "not a folder" in ran.err
