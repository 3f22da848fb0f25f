"""Prints every ratio, or those of the modules named. Exits 1 when a goal is missed."""

import sys

from vulnbench_dagster.plugins import modules


def main(only: list[str]) -> int:
    missed = 0
    for module in modules("benchmarks"):
        if hasattr(module, "measure") and (not only or module.__name__.rpartition(".")[2] in only):
            for ratio in module.measure():
                goal = f"{'>=' if ratio.at_least else '<='} {ratio.goal:g}"
                verdict = "ok" if ratio.holds else "MISSED"
                print(f"{verdict:6} {ratio.value:7.3f} {goal:8} {ratio.name} ({ratio.detail})", flush=True)
                missed += not ratio.holds
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
