"""The questions about what to run."""

from contextlib import suppress

from vulnbench_dagster.cli.interactive.choices import Choices
from vulnbench_dagster.cli.prompts import ask, pick_many, pick_one
from vulnbench_dagster.cli.settings import settings_of
from vulnbench_dagster.cli.targets.listing import describe
from vulnbench_dagster.cli.targets.menu import aligned, obtain
from vulnbench_dagster.cli.terminal import say
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.knobs import SampleKnobs
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.targets import known_targets
from vulnbench_dagster.declarations.axes import declared_conditions, declared_models
from vulnbench_dagster.pipeline.offers import offer_of
from vulnbench_dagster.providers import parse_spec, providers
from vulnbench_dagster.scoring import families

SMOKE_FILES = 10

_OTHER = "another"  # no model spec looks like this


def choose_models(choices: Choices) -> None:
    lines = {"mock": "mock (built in; shows only that the wiring works)"}
    lines |= {spec: f"{spec} (declared)" for spec in declared_models(choices.workspace) if spec != "mock"}
    for prefix, provider in providers().items():
        if not provider.is_mock:
            offer = offer_of(choices.workspace, prefix)
            if offer.problem:
                say(f"No {prefix} models are listed. {offer.problem}")
            lines |= {spec: spec for name in offer.names if (spec := f"{prefix}:{name}") not in lines}
    lines[_OTHER] = "Type a model spec"
    picked = pick_many("1/6 Models (none, for scanners alone)", lines, at_least_one=False)
    typed = ask("Model specs, with spaces between:", _specs) if _OTHER in picked else []
    choices.models = list(dict.fromkeys(spec for spec in [*picked, *typed] if spec != _OTHER))


def choose_targets(choices: Choices) -> None:
    """An app that is not on the disk is installed on the spot."""
    while not choices.targets:
        known = known_targets(choices.workspace)
        lost = {name for name, target in known.items() if target.source and not target.source.is_dir()}
        absent = [name for name in catalog().apps if name not in known.keys() - lost]
        rows = {name: (*describe(target), "missing" * (name in lost)) for name, target in known.items()}
        rows |= {
            name: (catalog().apps[name].about, catalog().apps[name].labelled_by, "to install")
            for name in absent
        }
        picked = pick_many("2/6 Targets", aligned(rows))
        obtained = obtain(choices.workspace, [name for name in picked if name in absent])
        choices.targets = list(dict.fromkeys(each for name in picked for each in obtained.get(name, [name])))
    if not declared_conditions(choices.workspace).judge and any(map(_needs_judge, _targets(choices))):
        default = next(iter(choices.models), "")
        choices.judge = ask("These labels are prose. Model spec of the judge:", _spec, default)


def choose_conditions(choices: Choices) -> None:
    known = conditions(choices.workspace)
    lines = {
        name: f"{name:3} {each.title}"
        for name, each in known.items()
        if choices.models or not each.uses_model
    }
    choices.conditions = [known[name] for name in pick_many("3/6 Conditions", lines)]
    unserved = [target.name for target in _targets(choices) if not target.url]
    if not (unserved and any(condition.needs == "url" for condition in choices.conditions)):
        return
    if len(choices.targets) == 1:
        choices.url = ask(f"Address of the running {unserved[0]} (enter skips):", str) or None
    else:
        say(f"Dynamic conditions pass over {', '.join(unserved)}: `vulnbench targets add NAME --url URL`.")


def choose_scope(choices: Choices) -> None:
    if not any(issubclass(condition.knobs, SampleKnobs) for condition in choices.conditions):
        say("4/6 Run scope: these conditions read no source, so there is nothing to sample.")
        return
    ways = {"smoke": "Smoke test: a seeded sample of the files", "full": "Full run: every file"}
    if pick_one("4/6 Run scope", ways) == "smoke":
        choices.sample = ask("Files in the sample:", _size, str(SMOKE_FILES))
        choices.sample_seed = ask("Seed:", _seed, str(SampleKnobs().sample_seed))


def choose_budget(choices: Choices) -> None:
    question = "Most US dollars to spend (enter sets no limit):"
    choices.budget = ask(question, lambda text: settings_of(budget=text.removeprefix("$") or None).budget)


def _targets(choices: Choices) -> list[Target]:
    known = known_targets(choices.workspace)
    return [known[name] for name in choices.targets]


def _needs_judge(target: Target) -> bool:
    with suppress(BadInput):  # the preflight reports labels that cannot be read
        return families()[read_labels(target)[1].family].needs_judge
    return False


def _spec(text: str) -> str:
    parse_spec(text)
    return text


def _specs(text: str) -> list[str]:
    return [_spec(word) for word in text.replace(",", " ").split()]


def _size(text: str) -> int:
    if size := SampleKnobs.pick({"sample_files": text}).sample_files:
        return size
    raise BadInput("A sample needs at least one file.")


def _seed(text: str) -> int:
    return SampleKnobs.pick({"sample_seed": text}).sample_seed
