"""Plays the model's part by hand."""

import json
import re

from tests.support import day, step

RULE = "Give each migration a down step."


def said(memory, text, number, **fields):
    """A turn in a session of its own, on that day."""
    (id,) = memory.record([step(text, **{"session": f"s{number}", "at": day(number), **fields})])
    return id


def lesson(text, *cited, **fields):
    evidence = [{"step": id, "quote": quote} for id, quote in cited]
    return {"text": text, "kind": "convention", "evidence": evidence, **fields}


def answer(memory, *lessons, **fields):
    """Lessons name a known one by its text, which is turned into its label."""
    batch = memory.learn_batch(project="shop")
    labels = {text: label for label, text in re.findall(r"(?m)^\[(L\d+)\] (.*)", batch.prompt)}
    for each in lessons:
        for name in {"same_as", "replaces"} & each.keys():
            each[name] = [labels[text] for text in each[name]]
    return memory.learn_reply(batch.batch, json.dumps({"lessons": lessons, **fields}))


def teach(memory, text, words, number, **fields):
    return answer(memory, lesson(text, (said(memory, words, number), words), **fields))


def current(memory):
    return [record.text for record in memory.memories(project="shop")]


def suggested(memory):
    return [each.text for each in memory.suggestions(project="shop")]
