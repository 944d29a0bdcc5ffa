"""Run the benchmarks, or those of SUITES that are named: python -m benchmarks fitting maps."""

import compileall
import importlib
import sys

from benchmarks.measure import DATA, ROOT

SUITES = (
    "fitting", "maps", "answers", "reading", "reports", "ensemble", "geography", "buffers", "nulls",
    "borrowing", "niche", "equivalency", "dates", "commands",
)  # fmt: skip
_NEED_DATA = ("fitting", "buffers", "reports")


def main(names: list[str]) -> int:
    if unknown := set(names) - set(SUITES):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(SUITES)}.")
    compileall.compile_dir(ROOT / "maxent_sdm", quiet=1)  # as pip does when it installs a wheel
    missed = 0
    for name in names or SUITES:
        if name in _NEED_DATA and not DATA.is_dir():
            print(f"Skipping {name}: set SDM_DATA to the folder that docs/performance.md describes.", file=sys.stderr)
            continue
        for result in importlib.import_module(f"benchmarks.{name}").run():
            print(result, flush=True)
            missed += not result.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
