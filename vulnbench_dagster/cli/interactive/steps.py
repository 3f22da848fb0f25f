"""The questions about what to run."""

from vulnbench_dagster.cli.interactive.catalog_menu import aligned, obtain
from vulnbench_dagster.cli.interactive.choices import Choices
from vulnbench_dagster.cli.interactive.questions import ask, pick_many, pick_one
from vulnbench_dagster.cli.render.terminal import say
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.knobs import SampleKnobs

SMOKE_FILES = 10
_OTHER = "(another)"  # no model's name looks like this


def choose_models(choices: Choices) -> None:
    def specs(text: str) -> list[str]:
        return [choices.menus.checked_model(word) for word in text.replace(",", " ").split()]

    lines = choices.menus.models() | {_OTHER: "Type a model spec"}
    picked = pick_many("1/6 Models (none, for scanners alone)", lines, at_least_one=False)
    typed = ask("Model specs, with spaces between:", specs) if _OTHER in picked else []
    choices.models = list(dict.fromkeys(spec for spec in [*picked, *typed] if spec != _OTHER))


def choose_targets(choices: Choices) -> None:
    """An app that is not on the disk is installed on the spot."""
    menus = choices.menus
    while not choices.targets:
        picked = pick_many("2/6 Targets", aligned(rows := menus.targets()))
        obtained = obtain(menus, [name for name in picked if rows[name][2] == "to install"])
        choices.targets = list(dict.fromkeys(each for name in picked for each in obtained.get(name, [name])))
    if any(map(menus.lacks_a_judge, choices.targets)):
        default = next(iter(choices.models), "")
        choices.judge = ask("These labels are prose. Model spec of the judge:", menus.checked_model, default)


def choose_conditions(choices: Choices) -> None:
    known = choices.menus.conditions()
    lines = {
        name: f"{name:3} {each.title}"
        for name, each in known.items()
        if choices.models or not each.uses_model
    }
    choices.conditions = [known[name] for name in pick_many("3/6 Conditions", lines)]
    unserved = [name for name in choices.targets if not choices.menus.target(name).url]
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
    choices.budget = ask(question, choices.menus.checked_budget)


def _size(text: str) -> int:
    if size := SampleKnobs.pick({"sample_files": text}).sample_files:
        return size
    raise BadInput("A sample needs at least one file.")


def _seed(text: str) -> int:
    return SampleKnobs.pick({"sample_seed": text}).sample_seed
