import pytest

from yesterlog.processors.checkouts.names import names_in


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Totals are in src/cart.py.", ["src/cart.py"]),
        ("See `./src/cart.py:12` (and [the guide](docs/tax.md)).", ["src/cart.py", "docs/tax.md"]),
        ("Run `python tools/seed.py --all` first.", ["tools/seed.py"]),
        ("Call `Cart.add_item()` or parseOrder.", ["Cart", "add_item", "parseOrder"]),
        ("Prices go through `charge(order)`.", ["charge"]),
        ("It is tests/test_cart.py::test_total.", ["tests/test_cart.py", "test_total"]),
        ("Routes are in `src/legacy/old.py` and `app/`.", ["src/legacy/old.py", "app/"]),
        ("Use `new_total`, not `old_total`.", ["new_total"]),
        ("Never call old_total, use new_total.", ["new_total"]),
        ("`old_total` was renamed to `new_total`.", ["new_total"]),
        ("We replaced src/a.py with src/b.py.", ["src/b.py"]),
        ("src/a.py was removed; src/b.py does its work.", ["src/b.py"]),
        ("Don't import from src/a.py or src/b.py.", []),
        ("We no longer use src/a.py.", []),
        ("Name tests after the module, e.g. tests/test_cart.py.", []),
        ("The client is in src/api.ts in the mobile repo.", []),
        ("See https://example.com/src/a.py, ~/a.py, ../b/a.py and src/*.py.", []),
        ("It is a client/server design, built with `make` and `npm ci`.", []),
        ("Like this:\n```\nfrom a import old_total\n```", []),
    ],
)
def test_only_what_a_text_relies_on_is_named(text, names):
    assert [name.text for name in names_in(text)] == names
