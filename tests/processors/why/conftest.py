import pytest

from tests.processors.why.shop import Shop


@pytest.fixture
def shop(memory, tmp_path):
    return Shop(memory, tmp_path / "shop")
