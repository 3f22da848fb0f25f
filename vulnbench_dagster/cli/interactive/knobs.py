"""The step that changes knobs: those that the chosen conditions declare, and no others."""

import json
from collections import defaultdict
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from vulnbench_dagster.cli.interactive.choices import Choices
from vulnbench_dagster.cli.interactive.questions import ask, pick_many
from vulnbench_dagster.cli.render.terminal import say
from vulnbench_dagster.core.knobs import Knobs, SampleKnobs, secret_variable
from vulnbench_dagster.plumbing.files import parse_json


def choose_knobs(choices: Choices) -> None:
    owners: dict[str, list[type[Knobs]]] = defaultdict(list)
    for condition in choices.conditions:
        for name in condition.knobs.model_fields:
            if name not in SampleKnobs.model_fields:  # the run scope has set those
                owners[name].append(condition.knobs)
    if not owners:
        say("5/6 Knobs: these conditions have none.")
        return
    present = {name: _present_values(choices, name, owners[name]) for name in owners}
    lines = {name: f"{name} = {' or '.join(values)}" for name, values in present.items()}
    for name in pick_many("5/6 Knobs to change", lines, at_least_one=False):
        say(" ".join((owners[name][0].model_fields[name].description or "").split()))
        if name in owners[name][0].secrets():
            choices.keys[secret_variable(name)] = ask(f"{name} (it is not saved):", str, secret=True)
        else:
            choices.knobs[name] = ask(f"{name}:", partial(_value, name, owners[name]), present[name][0])


def _present_values(choices: Choices, name: str, owners: list[type[Knobs]]) -> list[str]:
    """As they would be typed. Conditions and targets may each have their own."""
    if name in owners[0].secrets():
        return ["(set)" if choices.workspace().keys.get(secret_variable(name)) else "(not set)"]
    values = (
        choices.menus.declared_knobs(target).get(name, _default(owner, name))
        for target in choices.targets
        for owner in owners
    )
    return list(dict.fromkeys(each if isinstance(each, str) else json.dumps(each) for each in values))


def _value(name: str, owners: list[type[Knobs]], text: str) -> Any:
    """A knob that holds text takes it as typed. Any other takes JSON."""
    value = text if isinstance(_default(owners[0], name), str) else parse_json(text, repr(text))
    for owner in owners:
        owner.pick({name: value})
    return value


def _default(owner: type[Knobs], name: str) -> Any:
    return to_jsonable_python(owner.model_fields[name].get_default(call_default_factory=True))
