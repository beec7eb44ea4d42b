import json

from hypothesis import given, settings
from hypothesis import strategies as st

from yesterlog.api.clients.common.json_text import END, JsonText

GAPS = st.lists(
    st.sampled_from([" ", "\n", "\t", "\r\n", '// a "b", } \n', "/* ,\n] */", "/**/"]), max_size=3
).map("".join)


@st.composite
def lists(draw):
    """An object with one list, laid out in any way, and that list's items."""
    items = draw(st.lists(st.sampled_from([1, "a//b", {"x": [None]}, []]), min_size=1, max_size=3))
    text = ",".join(draw(GAPS) + json.dumps(item) + draw(GAPS) for item in items)
    text += draw(st.sampled_from(["", ","])) + draw(GAPS)
    return f'{draw(GAPS)}{{"list":{draw(GAPS)}[{text}]{draw(GAPS)}}}', items


@settings(max_examples=200, deadline=None, database=None)
@given(lists())
def test_deleting_what_was_added_gives_back_the_text(case):
    text, items = case
    document = JsonText(text)
    document.put(("list", END), {"a": [1]})
    document.put(("more", "deep"), True)
    assert document.data == {"list": [*items, {"a": [1]}], "more": {"deep": True}}
    document.delete(("list", len(items)))
    document.delete(("more",))
    assert document.text == text


@settings(max_examples=200, deadline=None, database=None)
@given(lists(), st.integers(0, 2))
def test_deleting_any_item_keeps_the_rest_and_every_comment(case, index):
    text, items = case
    document, index = JsonText(text), index % len(items)
    document.delete(("list", index))
    assert document.data == {"list": items[:index] + items[index + 1 :]}
    assert document.comments() == JsonText(text).comments()
