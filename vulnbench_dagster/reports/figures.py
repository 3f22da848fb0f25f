"""Numbers, written the same way wherever they are shown."""

from collections.abc import Sequence

from vulnbench_dagster.stats.intervals import Estimate

UNDEFINED = "n/a"
_METRICS = {"owasp_score": "OWASP score", "f1": "F1", "f2": "F2"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(names: Sequence[str], most: int = 8) -> str:
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def metric(name: str) -> str:
    return _METRICS.get(name, name)


def ratio(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z.3f}"


def share(value: float) -> str:
    """Nearly all is not shown as all."""
    return f"{value if value == 1 else min(value, 0.99):.0%}"


def count(value: float | None) -> str:
    """A mean of repeats keeps one decimal."""
    return UNDEFINED if value is None else f"{value:,.1f}".removesuffix(".0")


def dollars(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    return f"${value:.2g}" if 0.0001 <= value < 0.01 else f"${value:,.2f}"


def interval(found: Estimate | None) -> str:
    return f"{found.low:z.3f} to {found.high:z.3f}" if found else ""


def change(found: Estimate | None) -> str:
    if found is None:
        return UNDEFINED
    return f"{found.value:+z.3f} (95% interval {found.low:+z.3f} to {found.high:+z.3f})"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
