"""The methods text about the data: records, variables, background and sampling bias."""

from pathlib import Path

from maxent_sdm.notices import counted, listed
from maxent_sdm.records.account import FLAGGED
from maxent_sdm.records.rules import FLAGS, STATUSES
from maxent_sdm.reporting.citations import Citations
from maxent_sdm.reporting.species.content import SpeciesReport
from maxent_sdm.reporting.wording import sentences
from maxent_sdm.settings.choices import parse_years
from maxent_sdm.settings.settings import Settings

_REMOVED = {
    "excluded": "that we judged to be wrong",
    "absence": "of absence",
    "no-presence": "not marked as presences",
    "no-coordinates": "without coordinates",
    "unreadable-coordinates": "with unreadable coordinates",
    "zero-coordinates": "at the coordinates 0, 0",
    "impossible-coordinates": "with impossible coordinates",
    "no-year": "without a year",
    "fossil": "of fossils",
    "captive": "of cultivated or captive individuals",
    "unverified": "not accepted by their source's reviewers",
    "rejected": "marked by their source as wrong or extinct",
    "not-a-species": "not identified to one species",
    "flipped": "with swapped or wrongly signed coordinates",
    "wrong-country": "in another country over 25 km from the stated one",
    "placeholder": "with zero or equal coordinates",
    "at-sea": "at sea over 25 km from land",
    "obscured": "with deliberately obscured coordinates",
    "imprecise": "with too imprecise a position",
    "centroid": "within 2 km of a country's centre or capital",
    "outlier": "far from all other records of the species",
    "odd-climate": "in conditions far from those of the other records",
    "no-date": "without a date that fell in one period",
    "no-layers-for-date": "of dates that had no layers",
    "off-grid": "beyond the edge of the layers",
    "outside-study-area": "outside the study area",
    "no-data": "where a variable had no value",
    "no-effort": "where the sampling effort was unknown",
    "in-survey": "repeating a presence of the survey",
}
"""What follows the number of records that a status or a flag removed. `DataMethods` adds those that have limits."""


class DataMethods:
    """Each part is empty unless the run did it."""

    def __init__(self, report: SpeciesReport, cite: Citations) -> None:
        self._report, self._cite, self._settings = report, cite, report.settings
        self._data, self._fit, self._cleaning = report.result.data, report.result.model.fit, report.result.cleaning

    @property
    def replicate(self) -> str:
        if (replicate := self._report.replicate) is None:
            return ""
        text = f"This model is one of {replicate.count:,} {replicate.kind} replicates"
        return f"{text}, so its records were drawn with replacement." if replicate.kind == "bootstrap" else f"{text}."

    @property
    def decisions(self) -> str:
        """What the defaults decided, other than to remove records, which `cleaning` counts for this species alone."""
        told_elsewhere = {*STATUSES, *FLAGS}
        if self._fit.bias == "none":
            told_elsewhere.add("bias-chosen")
        return sentences(*(notice.done for notice in self._report.decisions if notice.code not in told_elsewhere))

    @property
    def names(self) -> str:
        renamed = self._settings is not None and self._settings.synonyms is not None
        return "Synonyms were replaced by their accepted names." if renamed else ""

    @property
    def cleaning(self) -> str:
        """How many records each rule removed, in the order in which the rules were applied."""
        counts: dict[str, int] = {}
        for status, count in self._cleaning.dropped.items():
            counts |= self._cleaning.dropped_by_flag if status == FLAGGED else {status: count}
        if not counts:
            return ""
        removed = listed(f"{count:,} {self._removed_for(reason)}" for reason, count in counts.items())
        if self._data.survey_alone:
            return f"Of the species' records, we removed {removed}."
        total = self._data.records + sum(self._cleaning.dropped.values())
        return f"Of {counted(total, 'record')}, we removed {removed}, which left {self._data.records:,}."

    def _removed_for(self, reason: str) -> str:
        settings = self._settings or Settings()
        same_place = "in the cell" if settings.layers else "at the coordinates"
        if settings.dated:
            same_place += " and period"
        with_limits = {
            "outside-years": f"not dated {self.years}",
            "too-uncertain": f"with a stated uncertainty of over {settings.max_uncertainty or 0:,g} m",
            "duplicate": f"{same_place} of another record",
            "thinned": f"within {settings.thin or 0:g} km of another record",
        }
        return (_REMOVED | with_limits).get(reason) or f"because {(STATUSES | FLAGS).get(reason, reason)}"

    @property
    def extent(self) -> str:
        if self._cleaning.eoo_km2 is None:
            return ""
        return (
            "Extent of occurrence (the convex hull) and area of occupancy (on a 2 km grid) were measured on an "
            "equal-area projection, before records were thinned or limited to the modelled area."
        )

    @property
    def years(self) -> str:
        if self._settings is None or self._settings.years is None:
            return ""
        first, last = parse_years(self._settings.years)
        if first < 0:
            return f"up to {last:g}"
        return f"from {first:g}" + ("" if first == last else " onward" if last == float("inf") else f" to {last:g}")

    @property
    def layers(self) -> str:
        if (settings := self._settings) is None:
            return ""
        resampled = any(notice.code == "resampled" and not notice.done for notice in self._report.run_notices)
        return sentences(
            resampled and f"Layers on other grids were resampled onto the grid of {Path(settings.align or '').name}.",
            settings.time_step and f"Of layers with a time axis, we used step {settings.time_step}.",
        )

    @property
    def background(self) -> str:
        total = self._fit.background
        added = self._fit.bias != "approx-factor" and total > self._data.background
        return sentences(self._background_drawn, added and f"Adding presence sites to it made {total:,}.")

    @property
    def _background_drawn(self) -> str:
        settings, count = self._settings, self._data.background
        if settings is None:
            return f"The background had {counted(count, 'point')}."
        asked = settings.background_size or 10_000
        if settings.background is not None:
            source = f"{counted(count, 'point')} that we supplied"
        elif count >= asked or settings.dated:
            source = f"{counted(count, 'cell')} drawn at random from those with data"
        elif settings.bias_grid is not None:  # cells without effort are dropped after the draw
            source = f"{counted(count, 'cell')} with known effort, from a random draw of at most {asked:,} with data"
        else:
            source = f"{counted(count, 'cell')} with data"
        if settings.study_area:
            source += " inside the study area"
        if settings.buffer:
            source += f" within {settings.buffer:,g} km of a record"
        if self._data.area_weighted:
            source += ", weighted by their true area"
        if settings.dated:
            source += ", with each period weighted by its share of the training records"
        return f"The background was {source}."

    @property
    def added_share(self) -> str:
        diagnostics = self._report.result.diagnostics
        if not diagnostics.added_records:
            return ""
        sites = "target-group sites" if self._fit.bias == "approx-factor" else "background"
        return (
            f"The {counted(diagnostics.added_records, 'presence site')} added to the {sites} held "
            f"{100 * diagnostics.added_share:.2g}% of the total weight."
        )

    @property
    def target_group(self) -> str:
        settings, text = self._settings, counted(self._data.target_group, "target-group site")
        if settings is None:
            return text
        whose = "all the species in the data"
        if settings.group_column:
            whose = "species of the same group"
        elif settings.target_group:
            whose = "similar species"
        kept = "filtered in the same way"
        if settings.buffer:
            kept += f" and limited to {settings.buffer:,g} km from a record of the species"
        return f"{text} (records of {whose}, {kept})"

    @property
    def effort(self) -> str:
        if self._settings is not None and self._settings.bias_variables:
            return (
                f"Effort was modelled as a function of {listed(self._settings.bias_variables)}, fitted jointly with "
                f"the response of each species in the data to its habitat ({self._cite('bias-variables')})."
            )
        if self._settings is not None and self._settings.estimates_effort:
            return f"Effort was estimated by an uncorrected maxent fit to {self.target_group}."
        return "We supplied the sampling effort" + (
            " as a raster." if self._settings and self._settings.bias_grid else "."
        )

    @property
    def correction(self) -> str:
        if (bias := self._fit.bias) == "none":
            return "No correction for sampling bias was made in the fit."
        if bias == "approx-factor":
            return (
                f"To correct for sampling bias (ApproxFactorBiasOut: {self._cite('bias', 'target-group')}), the "
                f"records were contrasted with {self.target_group}, and the model was then normalised over the "
                "background."
            )
        how = {
            "factor": "the sampling effort served as the prior distribution and was then factored out (FactorBiasOut",
            "debias": "feature averages were estimated with each record weighted by the inverse of the sampling "
            "effort at its site (DebiasAverages",
        }
        return f"To correct for sampling bias, {how[bias]}: {self._cite('bias')}). {self.effort}"
