"""Typed options of conditions and scanners."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain

OPERATIONAL = "operational"
"""Put in a knob's `Annotated` when it cannot change a result: it then stays out of the variant."""


def secret_variable(knob: str) -> str:
    """Secret knobs travel with the keys, so that no run configuration holds them."""
    return f"VULNBENCH_{knob.upper()}"


class Knobs(BaseModel):
    """Subclass with one field a knob; the field's docstring is its help."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @classmethod
    def secrets(cls) -> set[str]:
        return {name for name, knob in cls.model_fields.items() if knob.annotation is SecretStr}

    @classmethod
    def pick(cls, values: Mapping[str, Any], keys: Mapping[str, str] = os.environ) -> Self:
        """Take this class's knobs from those of a whole run."""
        chosen = {name: keys[key] for name in cls.secrets() if (key := secret_variable(name)) in keys}
        chosen |= {name: value for name, value in values.items() if name in cls.model_fields}
        try:
            return cls.model_validate(chosen)
        except ValidationError as error:
            raise BadInput(f"Bad value for knob {explain(error)}.") from None

    def variant(self) -> dict[str, Any]:
        """The knobs that change the result and differ from their defaults."""
        operational = {name for name, knob in type(self).model_fields.items() if OPERATIONAL in knob.metadata}
        return self.model_dump(mode="json", exclude_defaults=True, exclude=operational | self.secrets())


class SampleKnobs(Knobs):
    sample_files: int = Field(0, ge=0)
    """Examine a seeded, stratified sample of this many files (0: all). Set by `--sample`."""
    sample_seed: int = 42
    """Seed of the sample. Set by `--sample-seed`."""
    sample_evenly: bool = False
    """On an OWASP suite, sample as many real and safe cases of each category as of any other."""


class ReadKnobs(SampleKnobs):
    max_file_bytes: int = Field(60_000, ge=1)
    """Most bytes of one file in one prompt. A longer file is shown in overlapping parts."""


class FileKnobs(ReadKnobs):
    max_files: int = Field(0, ge=0)
    """Examine only the first files in name order (0: all)."""
    whole_tree: bool = False
    """On pairs, read every file of each side, and not only those at the fix."""


class SavedScanKnobs(Knobs):
    scan_out: Annotated[str, OPERATIONAL] = ""
    """Also write the scanner's findings to this file. Set by `--scan-out`."""
    scan_in: str = ""
    """Take the scanner's findings from this file instead of scanning. Set by `--scan-in`."""
