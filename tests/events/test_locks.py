from yesterlog.events.locks import file_lock


def test_a_lock_excludes_others_until_its_block_ends(tmp_path):
    path = tmp_path / "lock"
    with file_lock(path) as first, file_lock(path, wait=False) as second:
        assert (first, second) == (True, False)
    with file_lock(path, wait=False) as third:
        assert third
