import pytest

from yesterlog.events.errors import InvalidInput
from yesterlog.events.text_files import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "Größe", "Use £5 – not €5", "São João", "pw§$%&!x"])
def test_a_short_text_is_read_as_it_was_written(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "data", ["日本語のメモ".encode("shift_jis"), "café é".encode() + b"\xff", b"\x89PNG\0\0\x81"]
)
def test_other_bytes_are_refused(data):
    with pytest.raises(InvalidInput, match="not UTF-8"):
        decode_text(data)
