import tracemalloc

from cpprewrite.engine.cache.index import TreeIndex
from cpprewrite.engine.cache.indexing import index_file
from cpprewrite.engine.cache.tables import CacheFile, Table
from cpprewrite.syntax.masking import Dialect


def index_of(index, path, text):
    shard = None if text is None else index_file(path, text.encode(), Dialect(), is_target=False)[0]
    index.replace([(path, shard)])
    return index


def empty_index():
    return TreeIndex(CacheFile(None, 3, enabled=False))


def test_a_table_keeps_its_changes_through_a_release():
    table = Table()
    for key in "abc":
        table.put(key, key.upper())
    table = Table(table.pack())
    for key, value in [("a", ""), ("b", "other"), ("b", "B"), ("c", "new"), ("d", "D")]:
        table.put(key, value)
        table.release()
    assert [table.get(key) for key in "abcd"] == ["", "B", "new", "D"]
    assert list(map(Table(table.pack()).get, "abcd")) == ["", "B", "new", "D"]


def test_an_edit_unpacks_again_only_what_it_moved_or_changed():
    index = index_of(index_of(empty_index(), "a.h", "int a;"), "b.h", "int b;")
    untouched = index.symbols("a")
    assert (index.symbols("b")[0].line, index.files_mentioning("a")) == (1, ["a.h"])
    index_of(index, "b.h", "\nint b = a;")
    assert (index.symbols("b")[0].line, index.files_mentioning("a")) == (2, ["a.h", "b.h"])
    assert index.symbols("a") is untouched
    index_of(index_of(index, "b.h", None), "c.h", "int c = a;")
    assert (index.symbols("b"), index.files_mentioning("a")) == ([], ["a.h", "c.h"])


def test_words_that_are_typed_and_deleted_leave_nothing_behind():
    index = index_of(empty_index(), "many.h", "".join(f"int w{n};" for n in range(5_000)))
    index.save()

    def bytes_after(numbers):
        for number in numbers:
            index_of(index, "a.cc", f"int typed_{number};").symbols(f"typed_{number + 1}")
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = bytes_after(range(100, 200))
        assert bytes_after(range(200, 600)) - before < 20_000
    finally:
        tracemalloc.stop()
