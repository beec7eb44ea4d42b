import pytest

from tests.release.support import RELEASES, User


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def user(scratch_user):
    return User(scratch_user)
