import pytest

from cpprewrite.report.sources import Source


@pytest.mark.parametrize("data", [b"", b"a\n", b"\xef\xbb\xbfa\r\n\r\n\nbc\r\nd", b"\n\nab\n"])
def test_lines_from_an_offset_are_those_of_their_numbers(data):
    source, last = Source(data), data.count(b"\n") + 1
    for offset in range(len(data) + 1):
        numbers = range(data.count(b"\n", 0, offset) + 1, last + 1)
        assert list(source.lines_from(offset, len(numbers))) == list(map(source.line_span, numbers))
