"""Figures and phrases that the page, its charts and its methods all draw on."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from maxent_sdm.data.arrays import Floats, Row
from maxent_sdm.evaluation.metrics import Shares, correlations
from maxent_sdm.model.model import Member
from maxent_sdm.notices import counted, listed
from maxent_sdm.records.rules import STATUSES
from maxent_sdm.report.fit.content import SpeciesReport
from maxent_sdm.report.page import is_number, significant
from maxent_sdm.report.wording import REFERENCES
from maxent_sdm.settings.choices import FEATURE_CLASSES

NOTABLE_CHANGE = 0.1
_SMOOTH_FEATURES = {"cosine": "random Fourier", "bump": "Gaussian radial basis"}
_SKIPPED = "Validation was skipped"


class Facts:
    most_drawn = 60
    """Variables with a panel or a bar. The CSV files hold them all."""
    most_classes = 24
    most_class_panels = 12
    most_correlated = 30
    strong_correlation = 0.7

    def __init__(self, report: SpeciesReport) -> None:
        assert report.model.summary is not None
        self.report, self.model, self.fit = report, report.model, report.model.summary
        self.taxon = report.replicate.species if report.replicate else report.model.species
        self.records = len(report.data.presences)
        self.reference = REFERENCES[report.reference]
        self.ensemble = len(self.model.members) > 1
        self.used = {name for member in self.model.members for name in member.exponent.used}
        self.validated = is_number(report.summary.get("cv_auc"))

    def table(self, name: str) -> Sequence[Row]:
        return self.report.tables.get(name, ())

    @cached_property
    def ranked(self) -> list[str]:
        """Every variable, the most important first."""
        names = [row["variable"] for row in self.table("importance")]
        return list(dict.fromkeys([*names, *self.model.names, *self.report.data.names]))

    @property
    def leading(self) -> list[Row]:
        most = min(3, len(self.model.names) - 1)
        return [row for row in self.table("importance")[:most] if row["permutation_importance"] >= 10]

    @property
    def unused(self) -> list[str]:
        return [name for name in self.model.names if name not in self.used]

    @property
    def features(self) -> str:
        return listed(self.fit.features.split(","))

    @property
    def members(self) -> str:
        """An ensemble's members, by the kinds of feature that have weight in them."""
        kinds = Counter(_kind(member) for member in self.model.members)
        return "; ".join(f"{count} with {kind}" for kind, count in kinds.items())

    @property
    def folds(self) -> str:
        """How the records were divided. Spatial folds that could not be formed are random ones, and are called so."""
        settings, count = self.report.settings, len(self.table("folds"))
        if settings is not None and settings.fold_column is not None:
            return f"{count} folds given by the column ‘{settings.fold_column}’"
        if km := self.report.validation.get("block_km"):
            return f"{count} spatial folds, made of square blocks {significant(km)} km wide"
        return f"{count} random folds"

    @property
    def why_unvalidated(self) -> str:
        report = self.report
        if told := [text for text in (*report.warnings, *report.notes) if text.startswith(_SKIPPED)]:
            return told[0]
        if self.table("folds"):
            return "Validation was tried, but no fold could be scored."
        return "Validation was turned off with --cv none." if report.settings else "No records were held out."

    @property
    def notes(self) -> list[str]:
        return [text for text in self.report.notes if not text.startswith(_SKIPPED)]

    @property
    def reuses_selecting_records(self) -> bool:
        """Whether effects were estimated on records that also chose the variables."""
        settings = self.report.settings
        if settings is None or not settings.selects:
            return False
        return settings.select_protocol != "split" or self.fit.presences == self.records

    @property
    def chosen_in_folds(self) -> list[str]:
        """Each fold's selected variables, with a semicolon on both sides of every name."""
        return [f";{row['variables']};" for row in self.table("folds") if row.get("variables")]

    def folds_choosing(self, name: str) -> int:
        return sum(f";{name};" in names for names in self.chosen_in_folds)

    @property
    def dropped(self) -> list[Row]:
        counts = sorted(self.report.dropped.items(), key=lambda pair: -pair[1])
        return [{"status": name, "count": count, "why": STATUSES.get(name, name)} for name, count in counts if count]

    @property
    def variables(self) -> str:
        kinds = [each for each in self.model.variables if each.categorical]
        return counted(len(self.model.variables), "variable") + (f" ({len(kinds)} categorical)" if kinds else "")

    @cached_property
    def correlations(self) -> tuple[list[str], Floats]:
        """Of the continuous variables that were offered, in their own order."""
        data = self.report.data
        names = [each.name for each in data.variables if not each.categorical]
        return names, correlations(data.background.values, names)

    @property
    def correlated_pairs(self) -> list[Row]:
        """The strong correlations among the model's variables, strongest first."""
        (names, matrix), kept = self.correlations, set(self.model.names)
        places = zip(*np.nonzero(np.triu(np.abs(matrix) >= self.strong_correlation, 1)), strict=True)
        pairs = [{"first": names[a], "second": names[b], "r": matrix[a, b]} for a, b in places]
        return sorted((row for row in pairs if {row["first"], row["second"]} <= kept), key=lambda row: -abs(row["r"]))

    @cached_property
    def change(self) -> Row:
        """What the correction did over the background: the shares that rose and fell, and the rank correlation."""
        assert self.report.correction is not None
        sites = self.report.data.background
        before, after = (model.predict(sites.values) for model in (self.report.correction.uncorrected, self.model))
        ranks = [Shares(each).beaten_by(each) for each in (before, after)]
        return {
            "step": NOTABLE_CHANGE,
            "rose": float(np.average(after - before > NOTABLE_CHANGE, weights=sites.weights)),
            "fell": float(np.average(before - after > NOTABLE_CHANGE, weights=sites.weights)),
            "correlation": float(np.corrcoef(np.array(ranks))[0, 1]) if np.ptp(before) and np.ptp(after) else None,
        }


def _kind(member: Member) -> str:
    kinds = {term.kind.removeprefix("reverse_") for term in member.exponent.terms}
    names = [name for name in FEATURE_CLASSES if name in kinds]
    if waves := member.exponent.waves:
        names.append(_SMOOTH_FEATURES[waves.shape])
    return f"{listed(names)} features" if names else "no weighted feature"
