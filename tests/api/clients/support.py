from yesterlog.api.clients.common.config_io import read_data

ALL = ("--platform", "claude-code,codex,opencode,cursor")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def tree(folder):
    """Every file's bytes and mode, and every folder."""
    return {
        str(path.relative_to(folder)): path.is_file() and (path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
    }


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))


def hook_commands(path, event):
    entries = read_data(path)["hooks"][event]
    return [handler["command"] for entry in entries for handler in entry.get("hooks", [entry])]
