"""A history as plain text, for systems that know nothing of steps and sessions."""

from collections import defaultdict

from evals.model import History, Turn, Unit


def text_of(turn: Turn) -> str:
    """With the speaker's name, which Yesterlog gets as the step's author."""
    return f"{turn.author}: {turn.text}" if turn.author else turn.text


def item_of(turn: Turn, unit: Unit) -> str:
    """What stands for this turn in a ranking."""
    return {"session": turn.session, "fact": turn.text}.get(unit, turn.ref)


def documents(history: History, unit: Unit) -> dict[str, str]:
    """The whole text of each item that can be ranked, oldest first."""
    texts = defaultdict(list)
    for turn in history.turns:
        texts[item_of(turn, unit)].append(text_of(turn))
    return {item: "\n".join(parts) for item, parts in texts.items()}
