"""The `models` commands."""

from datetime import date

from vulnbench_dagster.api.arguments import checked
from vulnbench_dagster.api.base import Handle
from vulnbench_dagster.automation import discovery
from vulnbench_dagster.automation import models as declared
from vulnbench_dagster.automation.config import read_automation
from vulnbench_dagster.automation.discovery import Discovery
from vulnbench_dagster.automation.models import ModelRow
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.providers import find_model


def models(self: Handle) -> list[ModelRow]:
    """The declared models, and the releases that were found."""
    return declared.model_rows(self.folders)


@checked
def add_models(self: Handle, *specs: str, cutoff: date | None = None) -> dict[str, bool]:
    """Declare models in partitions/models.toml. Says of each whether it is new."""
    if not [find_model(self.folders, each) for each in specs]:
        raise BadInput("Name a model, such as `vulnbench models add local:qwen3`.")
    return {each: declared.add_model(self.folders, each, cutoff) for each in specs}


@checked
def remove_model(self: Handle, name: str) -> None:
    """Stop measuring a model. Its history stays."""
    declared.remove_model(self.folders, name)


@checked
def discover_models(self: Handle, *, dry_run: bool = False) -> Discovery:
    """Ask the providers for releases that fit the patterns in resources/automation.toml."""
    if not (config := read_automation(self.folders)).patterns:
        raise BadInput("""Say what to look for in resources/automation.toml: patterns = ["local:qwen*"].""")
    found = discovery.discover(self.folders, config, self.keys)
    if not dry_run:
        discovery.record(self.folders, found)
    return found
