"""How much two niches overlap, and whether that is more or less than chance gives."""

from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Row
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.names import name_key
from maxent_sdm.niches.space import CELLS, Niche, at, bandwidth, kernel, smoothed
from maxent_sdm.progress import tracked
from maxent_sdm.solver.ridge import solve_ridge

_NUMBERS_AT_ONCE, _STEPS, _FEWEST_SHARED = 300_000, 40, 2
_PRECISION = 5.0  # of the prior on the common niche's weights; a weaker one explains more real shifts away


class Test(NamedTuple):
    """Schoener's D as it was observed, and in each random draw."""

    observed: float
    null: Floats
    p: float


class Overlap(NamedTuple):
    row: Row  # of overlap.csv
    equivalency: Test | None  # None without coordinates, or if the records lie in no conditions open to both
    similarity: Test


def compare(niches: list[Niche], permutations: int, seed: int, pair: tuple[int, int]) -> Overlap:
    """The niches at these two positions, of which the first is the reference."""
    a, b = niches[pair[0]], niches[pair[1]]
    names = name_key(a.name), name_key(b.name)
    first, second = (a, b) if names[0] < names[1] else (b, a)
    equivalency = equivalency_test(first, second, permutations, generator(seed, "equivalency", *sorted(names)))
    similarity = similarity_test(a, b, permutations, generator(seed, "similarity", *names))
    row: Row = {"a": a.name, "b": b.name}
    corrected = (own.occupied / np.where(own.available > 0, own.available, 1) for own in (a, b))
    for suffix, densities in (("", (a.occupied, b.occupied)), ("_corrected", corrected)):
        p, q = (density / density.sum() for density in densities)
        row |= {f"schoener_d{suffix}": float(np.minimum(p, q).sum()), f"warren_i{suffix}": float(np.sqrt(p * q).sum())}
    row |= {"expansion": (expansion := _share_alone(b, a)), "stability": 1 - expansion, "unfilling": _share_alone(a, b)}
    row |= {"equivalency_p": equivalency.p if equivalency else np.nan, "similarity_p": similarity.p}
    return Overlap(row, equivalency, similarity)


def _share_alone(niche: Niche, other: Niche) -> float:
    """Of a niche's part in conditions that are open to the other, the share that the other does not occupy."""
    shared = niche.occupied * (other.available > 0)
    return float(shared[other.occupied == 0].sum() / shared.sum()) if shared.any() else np.nan


def similarity_test(a: Niche, b: Niche, permutations: int, random: np.random.Generator) -> Test:
    """Move the peak of b's density to random conditions of its background, and ask if the corrected D is as high."""
    rare_to_a, rare_to_b = (1 / np.where(own.available > 0, own.available, np.inf) for own in (a, b))
    fixed, padded = a.occupied * rare_to_a / (a.occupied * rare_to_a).sum(), np.pad(b.occupied, CELLS)
    peak, chances = int(b.occupied.argmax()), b.available.ravel() / b.available.sum()

    def overlap_at(cell: int) -> float:
        row, column = CELLS + peak // CELLS - cell // CELLS, CELLS + peak % CELLS - cell % CELLS
        moved = padded[row : row + CELLS, column : column + CELLS] * rare_to_b
        return float(np.minimum(fixed, moved / moved.sum()).sum())

    null = np.array([overlap_at(cell) for cell in random.choice(len(chances), permutations, p=chances).tolist()])
    return Test(overlap_at(peak), null, float(np.append(null >= overlap_at(peak) - 1e-9, True).mean()))


def equivalency_test(a: Niche, b: Niche, permutations: int, random: np.random.Generator) -> Test | None:
    """Deal the pooled records out again, and ask if D is as low.

    If the niches are the same, a record's odds of being a's follow how much more suitable ground of its conditions a
    had open, or searched, than b. So records are dealt with those odds, and D is weighted to the conditions that both
    had. Each side then keeps as many records as its own are worth, given their clusters and the error of the odds.
    """
    pooled = np.concatenate([a.points, b.points])
    shared = (at(a.available, pooled) > 0) & (at(b.available, pooled) > 0)
    sides = np.split(np.arange(shared.sum()), [shared[: len(a.points)].sum()])
    if min(map(len, sides)) < _FEWEST_SHARED or np.isnan(a.independent + b.independent):
        return None
    # The grid is laid around the shared records, so that a coarse one serves.
    width = bandwidth(pooled[shared]) * (len(pooled) / min(a.independent, b.independent)) ** (1 / 6)
    low, span = pooled[shared].min(axis=0) - 2 * width, np.ptp(pooled[shared], axis=0).max() + 4 * width
    points, steps = (pooled[shared] - low) / span, (np.arange(_STEPS) + 0.5) / _STEPS
    cells, blur = (points * _STEPS).astype(int) @ [_STEPS, 1], kernel(steps, steps, width / span)
    blur /= blur.sum(axis=0)
    odds: Floats = np.ones(len(points))
    if estimated := not (np.array_equal(a.searched, b.searched) and np.array_equal(a.effort, b.effort)):
        supply = [
            smoothed((own.searched - low) / span, chances, max(width / span / 4, 0.005))
            for own, chances in zip((a, b), _chances_under_one_niche(a, b), strict=True)
        ]
        odds = at(supply[0] / supply[1], points)
    effects = (len(own.points) / own.independent + (own.records_per_site if estimated else 0) for own in (a, b))
    sizes = [max(round(len(side) / effect), 1) for side, effect in zip(sides, effects, strict=True)]

    def overlaps(first: Integers, second: Integers) -> Floats:
        """Each has a row of records for each draw."""
        p, q = (_histograms(cells[own], 1 / (1 + odds[own] ** power)) for own, power in ((first, 1), (second, -1)))
        return 1 - np.abs(blur @ (p - q) @ blur.T).sum(axis=(1, 2)) / 2

    parts, at_once = [], max(_NUMBERS_AT_ONCE // max(len(cells), _STEPS**2), 1)
    for start in tracked(range(0, permutations, at_once), "Permuting", -(-permutations // at_once)):
        keys = np.log(odds) + random.logistic(size=(min(at_once, permutations - start), len(odds)))
        dealt = zip(np.split(np.argsort(-keys), [len(sides[0])], axis=1), sizes, strict=True)
        parts.append(overlaps(*(random.permuted(rows, axis=1)[:, :size] for rows, size in dealt)))
    observed, null = float(overlaps(sides[0][None], sides[1][None])[0]), np.concatenate(parts)
    return Test(observed, null, float(np.append(null <= observed + 1e-9, True).mean()))


def _chances_under_one_niche(a: Niche, b: Niche) -> list[Floats]:
    """Each searched site's chance of a record, for a and for b, under one bell-shaped niche fitted to both.

    Backgrounds that are alike on the two axes may differ on the next, where the species has preferences too.
    """
    sites, records = np.vstack([a.searched_scores, b.searched_scores]), np.vstack([a.record_scores, b.record_scores])
    scores = np.vstack([sites, records.clip(sites.min(axis=0), sites.max(axis=0))]) - np.median(records, axis=0)
    counts = [len(a.searched), len(b.searched), len(a.points), len(b.points)]
    first, second = np.triu_indices(scores.shape[1])
    group = np.repeat([100, 0, 100, 0], counts)  # so large that the prior leaves each group's abundance free
    features = np.column_stack([scores, scores[:, first] * scores[:, second] / 2, group])
    worth = np.repeat([a.independent / len(a.points), b.independent / len(b.points)], counts[2:])
    effort = np.concatenate([own.effort * own.independent / own.effort.sum() for own in (a, b)])
    targets = np.average(features[len(sites) :], axis=0, weights=worth)
    exponent = solve_ridge(features[: len(sites)], effort, targets, _PRECISION / worth.sum()).exponent
    return np.split(effort * np.exp((exponent - exponent.max()).clip(-50)), counts[:1])


def _histograms(cells: Integers, weights: Floats) -> np.ndarray:
    """One that sums to 1 for each row."""
    positions, shares = cells + _STEPS**2 * np.arange(len(cells))[:, None], weights / weights.sum(axis=1)[:, None]
    return np.bincount(positions.ravel(), shares.ravel(), _STEPS**2 * len(cells)).reshape(-1, _STEPS, _STEPS)
