"""Running `sdm` as a user would."""

import subprocess
from collections.abc import Iterable

from benchmarks.measure import SDM


def sdm(*words: object) -> None:
    command = [SDM, *map(str, words)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")


def repeated(flag: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]
