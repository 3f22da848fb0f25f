"""Seeded damage to a valid file, for fuzzing its reader."""

import json
import random

_VALUES = [None, 0, -1, 1.5, 1e400, 10**30, True, "", " ", "x", "\ud83d", [], [None], [["x"]], {}, {"a": []}]
_PIECES = ["", ",", ";", '"', "\n", "\0", "-", ":", "[", "]", "<", "&", "=", " ", "é", "²", "0", "9" * 30]


def damaged(content, count=200):
    """Texts that differ from `content`. JSON has a part replaced or lost; other text, a few characters."""
    dice = random.Random(0)
    for _ in range(count):
        yield _garbled(content, dice) if isinstance(content, str) else json.dumps(_changed(content, dice))


def _garbled(text, dice):
    for _ in range(dice.randint(1, 3)):
        start = dice.randrange(len(text))
        text = text[:start] + dice.choice(_PIECES) + text[start + dice.choice([0, 1, 4]) :]
    return text


def _changed(value, dice):
    copy = json.loads(json.dumps(value))
    holder, key = dice.choice(list(_parts(copy)))
    if dice.random() < 0.1:
        del holder[key]
    else:
        holder[key] = dice.choice(_VALUES)
    return copy


def _parts(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _parts(value[key])
