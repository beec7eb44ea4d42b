import shutil


def held(memory):
    return {event.envelope.id: event.body for event in memory.events()}


def texts(memory, project="shop"):
    return sorted(each.text for each in memory.memories(project=project, include_private=True))


def files(folder):
    return sorted(folder.rglob("*.jsonl"))


def carry(source, target):
    """As rsync does without --delete."""
    shutil.copytree(source, target, dirs_exist_ok=True)


def counts(synced):
    return synced.sent, synced.received
