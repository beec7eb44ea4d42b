from yesterlog.api.cli.health import check_home
from yesterlog.api.daemon.jobs import JOBS


def test_setting_seeing_and_stopping(cli, memory, tmp_path):
    folder = tmp_path / "carried"
    assert "no folder is set" in cli("sync").err
    memory.remember("Deploys go out on Tuesdays.", project="shop")
    memory.remember("Under wraps.", project="work")
    first = cli("sync", folder, "--exclude", "work")
    assert "Sent 1 event and received 0" in first.out and "not encrypted" in first.err
    memory.remember("Prices are in cents.", project="shop")
    status = cli.json("sync", "--status")["sync"]
    assert (status["waiting"], status["excluded"], status["private"]) == (1, ["work"], False)
    (job,) = (job for job in JOBS if "syncing" in job.name)
    assert job.run(memory).sent == 1
    assert cli.json("sync") == {"sent": 0, "received": 0, "folder": str(folder), "skipped": []}
    assert cli.json("sync", "--stop") == {"stopped": str(folder)}
    assert job.run(memory) is None and cli.json("sync", "--status") == {"sync": None}


def test_a_wrong_folder_or_choice_is_refused_and_not_kept(cli, home, tmp_path):
    (tmp_path / "file").touch()
    for arguments, cause in [
        ([tmp_path / "file"], "is not a folder"),
        ([tmp_path / "unmounted" / "folder"], "cannot make"),
        ([home / "inner"], "is in the home"),
        ([""], "not a folder's name"),
        ([tmp_path, "--project", "shop"], "--exclude"),
        ([tmp_path, "--exclude", "wrok"], "Nothing is recorded for wrok"),
    ]:
        outcome = cli("sync", *arguments)
        assert outcome.status == 1 and cause in outcome.err
    assert cli.json("sync", "--status") == {"sync": None}
    cli.json("sync", tmp_path, "--exclude", "later", "--yes")
    assert cli.json("sync", "--status")["sync"]["excluded"] == ["later"]


def test_a_new_folder_says_what_becomes_of_the_old(cli, tmp_path):
    cli.json("sync", tmp_path / "old")
    assert f"{tmp_path / 'old'} stay, and `forget` no longer" in cli("sync", tmp_path / "new").err


def test_doctor_names_a_damaged_file(memory, home, tmp_path):
    memory.remember("Deploys go out on Tuesdays.", project="shop")
    memory.sync(tmp_path)
    (path,) = tmp_path.rglob("*.jsonl")
    path.with_name("odd.jsonl").write_text("odd")
    memory.sync()
    (finding,) = (each for each in check_home(home, "shop") if each.subject == "sync")
    assert finding.status == "warning" and "odd.jsonl" in finding.message
