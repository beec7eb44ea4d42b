import inspect

from yesterlog import api
from yesterlog.api import Memory
from yesterlog.api.memory import INTERNAL_METHODS


def test_no_part_of_the_facade_hides_anothers_method_by_accident():
    parts = Memory.__mro__[:-1]
    hiding = [
        f"{part.__name__}.{name}"
        for index, part in enumerate(parts)
        for name, method in vars(part).items()
        if inspect.isfunction(method) and any(name in vars(later) for later in parts[index + 1 :])
        if "super()" not in inspect.getsource(method)
    ]
    assert hiding == []


def test_every_name_that_is_marked_public_or_internal_exists():
    assert [getattr(api, name).__name__ for name in api.__all__] == api.__all__
    assert INTERNAL_METHODS - set(dir(Memory)) == set()
