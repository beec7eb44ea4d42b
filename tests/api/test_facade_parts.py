import inspect

from yesterlog.api import Memory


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
