"""The sentences of a projection's pages: the answer that opens each, and the methods text."""

from collections.abc import Mapping, Sequence
from statistics import median

from maxent_sdm.model.model import Model
from maxent_sdm.notices import counted, listed
from maxent_sdm.projection.results import ProjectionSummary, SpeciesSummary
from maxent_sdm.report.citations import Citations
from maxent_sdm.report.projection.outlooks import Outcome, Outlook, noun_for
from maxent_sdm.report.wording import MISSING, THRESHOLDS, fixed, percent, sentences, significant
from maxent_sdm.study.labels import Labels
from maxent_sdm.version import __version__

_NO_CHANGE = 0.005


def km2(value: float | None) -> str:
    """For a table."""
    return significant(value, 3) if value and value < 100 else fixed(value, 0)


def rounded_km2(value: float) -> str:
    """For a sentence, to three figures."""
    value = float(f"{value:.3g}")
    return f"{value / 1e6:g} million km²" if value >= 1e6 else f"{km2(value)} km²"


def signed(share: float | None, digits: int = 0) -> str:
    """A range that is not quite lost never reads as −100%."""
    if share is None:
        return MISSING
    size = round(100 * abs(share), digits)
    size = min(size, 100 - 10.0**-digits) if -1 < share < 0 else size
    return f"{'' if not size else '+' if share > 0 else '−'}{fixed(size, digits)}%"


def _direction(change: float) -> str:
    return "hardly changes" if abs(change) < _NO_CHANGE else "grows" if change > 0 else "shrinks"


def _what_it_does(change: float) -> str:
    if change == -1:
        return "disappears"
    return _direction(change) + ("" if abs(change) < _NO_CHANGE else f" by {signed(change)[1:]}")


def answer(
    baseline: Outlook, outlooks: Sequence[Outlook], headline: Outlook | None, threshold: str, dispersal_km: float | None
) -> str:
    """What becomes of one species' range. `headline` is the outlook that changes it most."""
    before, subject = baseline.outcome(threshold), "baseline range" if outlooks else "range"
    opening = f"The {subject} covers {_extent(before)} at the threshold {threshold}."
    if not before.km2:
        opening = f"No place is in the {subject} at the threshold {threshold}."
    if headline is None:
        return opening
    changes = {each: it for each in outlooks if (it := each.outcome(threshold).within_reach.change) is not None}
    after = headline.outcome(threshold)
    return sentences(
        opening,
        dispersal_km and f"The species is assumed to spread at most {dispersal_km:g} km.",
        dispersal_km == 0 and "The species is assumed not to spread.",
        len(changes) > 1 and _overall(changes),
        _under(headline.title, after.within_reach, is_largest=len(outlooks) > 1),
        signed(after.change) != signed(after.within_reach.change)
        and f"With unlimited dispersal, that change would be {signed(after.change)}.",
    )


def _extent(outcome: Outcome) -> str:
    zones = outcome.share("zones_km2")
    return rounded_km2(outcome.km2) + ("" if zones is None else f" ({percent(zones)} of it in the zones)")


def _overall(changes: Mapping[Outlook, float]) -> str:
    noun, count = noun_for(list(changes)), len(changes)
    plural = "groups of scenarios" if noun == "group" else noun + "s"
    verbs = [_direction(change) for change in changes.values()]
    if len(set(verbs)) == 1:
        direction = f"The range {verbs[0]} in {'both' if count == 2 else f'all {count}'} {plural}"
    else:
        first, *others = sorted(set(verbs), key=lambda verb: (-verbs.count(verb), verb))
        parts = [f"{first} in {verbs.count(first)} of the {count} {plural}"]
        direction = "The range " + listed([*parts, *(f"{verb} in {verbs.count(verb)}" for verb in others)])
    low, high = signed(min(changes.values())), signed(max(changes.values()))
    return direction + ("." if low == high else f", with changes from {low} to {high}.")


def _under(title: str, after: Outcome, *, is_largest: bool) -> str:
    if after.change is None:
        return f"Under {title}, the range covers {_extent(after)}."
    if is_largest and abs(after.change) < _NO_CHANGE:
        return ""
    start = f"The change is largest under {title}, where it" if is_largest else f"Under {title}, the range"
    if not after.km2:
        return f"{start} disappears."
    low, high = signed(after.changes[0]), signed(after.changes[-1])
    among = f" ({low} to {high} among {len(after.members)} climate models)" * (low != high)
    return f"{start} {_what_it_does(after.change)}{among} and covers {_extent(after)}."


def answer_for_many(changes: Mapping[Outlook, Sequence[float]], headline: Outlook) -> str:
    """What becomes of many species' ranges. `changes` has one for each species with a baseline range."""
    shares = changes[headline]
    start = f"The ranges change most under {headline.title}. There," if len(changes) > 1 else f"Under {headline.title},"
    shrinking, growing = sum(each <= -_NO_CHANGE for each in shares), sum(each >= _NO_CHANGE for each in shares)
    halved, gone = sum(each < -0.5 for each in shares), shares.count(-1)
    return sentences(
        f"{start} the range shrinks for {shrinking:,} of the {len(shares):,} species and grows for {growing:,}.",
        f"The median change is {signed(median(shares))}.",
        halved
        and f"{counted(halved, 'species loses', 'species lose')} over half of the area"
        + (f", and {gone:,} of them all of it." if gone else "."),
    )


class ProjectionMethods:
    """It says what was done, and holds no results or file names."""

    def __init__(
        self,
        run: ProjectionSummary,
        species: Sequence[SpeciesSummary],
        models: Sequence[Model],
        outlooks: Sequence[Outlook],
        labels: Labels,
    ) -> None:
        self._run, self._models, self._outlooks, self._labels, self.cite = run, models, outlooks, labels, Citations()
        self._groups = [each for each in outlooks if each.is_group]
        self._species, self._count, self._maps = species[0], len(species), species[0].scenarios[0].maps

    def paragraphs(self, unchanged: Sequence[str], without_geography: bool) -> dict[str, str]:
        """By heading. `unchanged` are the variables that no scenario replaces."""
        parts = {
            "Projection": self._projection(without_geography),
            "Scenarios": self._run.scenarios and self._scenarios(unchanged),
            "Ranges": self._run.thresholds and self._ranges(),
            "Range change": self._run.thresholds and self._run.scenarios and self._change(),
            "Zones": self._run.zones is not None
            and "We measured each range in each zone by the share of each cell that the zone covers. "
            "In totals, land in several zones was counted once.",
            "Extrapolation": self._novelty(),
        }
        return {heading: str(text) for heading, text in parts.items() if text}

    def _projection(self, without_geography: bool) -> str:
        run, count = self._run, self._count
        whose = f"model ({self.cite('maxent')}) of {self._species.species}"
        whose = whose if count == 1 else f"models ({self.cite('maxent')}) of {count:,} species"
        meaning = (
            "the probability of presence at a survey site" if run.scale == "probability" else "relative suitability"
        )
        source = f" ({self.cite('cloglog')})" if run.scale == "cloglog" else ""
        return sentences(
            f"We projected the maximum entropy {whose} with maxent-sdm {__version__}.",
            f"Predictions are on the {run.scale} scale{source}, and are read as {meaning}.",
            f"Variables were {'' if run.clamp else 'not '}clamped to their training range.",
            any(model.geography for model in self._models) and "Predictions include the fitted spatial term.",
            without_geography and "We left out the fitted spatial term, and used the environment alone.",
        )

    def _scenarios(self, unchanged: Sequence[str]) -> str:
        scenarios, places = self._run.scenarios, [each.place for each in self._groups if each.place]
        models = sorted({each.climate_model for each in scenarios.values() if each.group})
        opening = f"We compared the baseline with {counted(len(scenarios), 'scenario')}"
        if places and len(places) == len(self._outlooks) and all(models):
            pathways, periods = (sorted({each[at] for each in places}) for at in (0, 1))
            opening += (
                f", from {counted(len(models), 'climate model')} ({listed(models)}) under {listed(pathways)}, "
                f"for {listed(periods)}"
            )
        elif self._groups:
            opening += f", in {counted(len(self._groups), 'group')} ({listed((g.title for g in self._groups), 16)})"
        else:
            opening += f" ({listed(scenarios, 16)})"
        return sentences(
            opening + ".",
            unchanged and f"We held {self._labels.listed(unchanged)} at the baseline's values.",
            any(len(each.scenarios) > 1 for each in self._groups)
            and f"Within each {'pathway and period' if places else 'group'}, we took the mean and standard deviation "
            "of suitability over the climate models, with equal weights.",
            self._species.across_scenarios
            and "We also took the mean and standard deviation of suitability over all the scenarios.",
        )

    def _ranges(self) -> str:
        run, refits = self._run, {len(model.replicates) for model in self._models} - {0}
        numeric = "a probability" if run.scale == "probability" else "a cloglog value"
        rules = [
            f"the threshold set by the {THRESHOLDS[each]}" if each in THRESHOLDS else f"{numeric} of {each}"
            for each in run.thresholds
        ]
        limited = "The baseline range was" if run.dispersal_km is not None else "Ranges were"
        return sentences(
            f"A cell was in range when its suitability reached {rules[-1]}.",
            rules[:-1] and f"We also measured ranges at {listed(rules[:-1])}.",
            run.study_area and "Only cells in the study area were counted.",
            run.near_records_km and f"{limited} limited to within {run.near_records_km:g} km of the training records.",
            "Areas are sums of each cell's own area.",
            refits
            and f"Their intervals hold the middle 95% of {listed(sorted(refits))} bootstrap refits' areas, "
            "widened if need be to hold the model's own.",
        )

    def _change(self) -> str:
        km = self._run.dispersal_km
        return sentences(
            "We measured gain, loss and the shift of the range's centre over the cells with data in both the baseline "
            "and the scenario.",
            any(len(each.scenarios) > 1 for each in self._groups)
            and "A group's areas are the means of those of its climate models, and its maps of gain and loss follow "
            "their majority.",
            "We assumed unlimited dispersal."
            if km is None
            else f"We limited dispersal to {km:g} km from the baseline range, and also give areas without that limit.",
        )

    def _novelty(self) -> str:
        area = self._species.scenarios[0].area
        return sentences(
            ("mess" in self._maps or (area and area.novel_km2 is not None))
            and "We counted a cell as extrapolated where any variable lay outside its training range, that is, where "
            f"the multivariate environmental similarity (MESS; {self.cite('mess')}) was negative.",
            "exdet" in self._maps
            and f"We mapped new combinations of familiar values with ExDet ({self.cite('exdet')}).",
        )
