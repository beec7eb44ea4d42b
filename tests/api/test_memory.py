from collections import Counter

from yesterlog.api import Memory


def test_no_part_of_the_facade_shadows_another():
    parts = Memory.__mro__[:-1]
    names = Counter(name for part in parts for name in vars(part) if not name.startswith("__"))
    assert [name for name, count in names.items() if count > 1] == []
