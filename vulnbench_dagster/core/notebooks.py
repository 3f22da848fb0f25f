"""A Jupyter notebook as its code. Outputs hold data and no code, so no detector is shown them."""

import json
import re

from vulnbench_dagster.core.findings import UnitError

_SOURCE = re.compile(r'"source"\s*:\s*(?=(\[\s*)?")')


def code_of(notebook: str) -> str:
    """Each line of code keeps the line number that it has in the file, which labels and editors cite."""
    try:
        cells = [cell["source"] for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code"]
        pending = [cell for cell in reversed(cells) if cell]
        lines: list[str] = []
        for match in _SOURCE.finditer(notebook):
            if pending and json.JSONDecoder().raw_decode(notebook, match.end())[0] == pending[-1]:
                lines += [""] * (notebook.count("\n", 0, max(match.end(), match.end(1))) - len(lines))
                lines += "".join(pending.pop()).removesuffix("\n").split("\n")
    except (LookupError, TypeError, ValueError):
        raise UnitError("skipped", "not a notebook of format 4") from None
    # JSON can hold half of a surrogate pair, which could be neither sent nor stored.
    return "".join(f"{line}\n" for line in lines).encode(errors="replace").decode()


def notebook_of(code: str) -> str:
    """For a tool that reads notebooks: one cell, with each line of code on its own line number."""
    source = ",\n".join(json.dumps(f"{line}\n") for line in code.removesuffix("\n").split("\n"))
    cell = '"cell_type": "code", "execution_count": null, "metadata": {}, "outputs": []'
    head = '"nbformat": 4, "nbformat_minor": 4, "metadata": {}'
    return f'{{{head}, "cells": [{{{cell}, "source": [{source}]}}]}}\n'
