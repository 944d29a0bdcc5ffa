"""Scoring a model against reference sites, and the thresholds and scales that its training data give it."""

from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.metrics import Shares
from maxent_sdm.fitting.bias import SampleSpace
from maxent_sdm.model.covariation import Covariation
from maxent_sdm.model.model import Model, Profile
from maxent_sdm.model.scales import Calibration
from maxent_sdm.settings.choices import MAXENT_SCALES, OWN_REFERENCE, SCALES

# A threshold is a site's own exponent. This keeps that site in range when another machine rounds differently.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Reference:
    """The sites that presences are scored against, weighted so that they share the presences' bias."""

    sites: Sites
    weights: Floats

    @classmethod
    def of(cls, data: TrainingData, kind: str, *, with_presences: bool = False) -> "Reference":
        """`with_presences` adds those whose values it lacks, as Maxent does for training scores."""
        sites = data.background
        if kind == "target-group":
            if data.target_group is None:
                raise InputError("--cv-reference target-group needs a target group. Give --target-group.")
            sites = data.target_group.without_area
        if with_presences:
            sites = SampleSpace.of(sites, data.found).sites
        weights = sites.weights if len(sites) else np.empty(0)
        if kind == "effort":
            if sites.effort is None:
                raise InputError("--cv-reference effort needs the sampling effort. Give --bias-grid or --target-group.")
            weights = weights * sites.effort
        return cls(sites, weights)

    @classmethod
    def to_draw_from(cls, data: TrainingData, kind: str) -> "Reference":
        """Uniform when no site of that kind has any weight."""
        reference = cls.of(data, kind)
        return reference if reference.weights.any() else cls.of(data, "uniform")

    def gain(self, model: Model, presences: Sites) -> float:
        return metrics.gain(model.exponent(presences.located), model.exponent(self.sites.located), self.weights)

    def auc(self, model: Model, presences: Sites) -> float:
        return metrics.auc(model.exponent(presences.located), model.exponent(self.sites.located), self.weights)


def tenth_percentile(present: Floats) -> float:
    return float(np.sort(present)[len(present) // 10])


def find_thresholds(present: Floats, others: Floats, weights: Floats | None) -> dict[str, float]:
    """Each rule's threshold, by Maxent's definitions: a site is in range from it upward, and ties go to the lowest."""
    cuts = np.sort(np.concatenate([present, others]))
    omission, area = Shares(present).below(cuts), 1 - Shares(others, weights).below(cuts)
    return {
        "mtp": float(present.min()),
        "p10": tenth_percentile(present),
        "max-sss": float(cuts[np.argmin((omission + area).round(12))]),
        "equal-ss": float(cuts[np.argmin(np.abs(omission - area).round(12))]),
    }


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """A rule's threshold on each scale, and what it does to the training data. A row of thresholds.csv."""

    rule: str
    cloglog: float
    logistic: float
    raw: float
    cumulative: float
    omission: float
    area_share: float
    reference: str
    probability: float | None = None
    """Only for a model with a survey."""


@dataclass(frozen=True, eq=False)
class Description:
    model: Model
    train_auc: float
    train_log_loss: float
    thresholds: list[Threshold]


def describe(model: Model, data: TrainingData, species: str, reference_kind: str) -> Description:
    """Name the model, and add its thresholds, scales and profiles."""
    if model.environment_only is not None:
        model = model.with_environment_only(describe(model.without_geography(), data, species, reference_kind).model)
    uniform = Reference.of(data, "uniform", with_presences=True)
    model, everywhere = _calibrated(model, uniform)
    present = model.exponent(data.found.located)
    reference = uniform if reference_kind == "uniform" else Reference.of(data, reference_kind, with_presences=True)
    others = everywhere if reference is uniform else model.exponent(reference.sites.located)
    # A survey that never found the species gives it no range.
    beyond_all = np.array([everywhere.max() + 1])
    unseen = model.exponent_for_thresholds(data.found) if model.parts else present
    thresholds = find_thresholds(unseen if len(present) else beyond_all, others, reference.weights)
    if model.summary and model.summary.optimism:
        left_out = model.exponent_for_thresholds(data.found, left_out=True)
        thresholds |= {"mtp": float(left_out.min()), "p10": tenth_percentile(left_out)}
    own = OWN_REFERENCE[model.summary.bias] if model.summary else "uniform"
    seen = (Reference.of(data, own, with_presences=True) if own == "target-group" else uniform).sites
    if data.survey is not None and data.survey_alone:  # it learned nothing from the background
        seen = data.survey
    model = replace(
        model,
        species=species,
        thresholds={rule: cut - _ROUNDING for rule, cut in thresholds.items()},
        profiles={each.name: Profile.of(seen.values[each.name], each.categorical) for each in model.variables},
        covariation=Covariation.of(model.variables, seen.values),
    )
    scales = SCALES if model.survey else MAXENT_SCALES
    table = [
        Threshold(
            rule=rule,
            **{scale: float(model.to_scale(np.array([cut]), scale)[0]) for scale in scales},
            omission=float(np.mean(present < cut)) if len(present) else np.nan,
            area_share=float(uniform.weights @ (everywhere >= cut)) / len(everywhere),
            reference="presences" if rule in ("mtp", "p10") else reference_kind,
        )
        for rule, cut in thresholds.items()
    ]
    train_log_loss = -float(model.calibration.log_raw(present).mean()) if len(present) else np.nan
    return Description(model, metrics.auc(present, everywhere, uniform.weights), train_log_loss, table)


def _calibrated(model: Model, uniform: Reference) -> tuple[Model, Floats]:
    """The model with every scale for each of its parts that gets mapped, and its exponent over `uniform`.

    All are normalised on these same points, although a split or a resample fitted them on fewer presences.
    """

    def scales(exponent: Floats) -> Calibration:
        return Calibration.over(exponent, uniform.weights).with_cumulative(exponent, uniform.weights)

    def with_scales(part: Model) -> Model:
        return replace(part, calibration=scales(part.exponent(uniform.sites.located)))

    exponents, members = model.members_at(uniform.sites), model.members
    if len(members) > 1:
        members = tuple(replace(each, calibration=scales(own)) for each, own in zip(members, exponents, strict=True))
    whole, replicates = model.combine(exponents, uniform.sites.located), tuple(map(with_scales, model.replicates))
    return replace(model, calibration=scales(whole), members=members, replicates=replicates), whole
