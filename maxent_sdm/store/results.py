"""What became of a species: its row of summary.csv, and its result.json."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

import msgspec

from maxent_sdm.arrays import Row
from maxent_sdm.notices import Notice
from maxent_sdm.settings.settings import Settings

Status = Literal["fitted", "skipped", "failed"]


def _only_if(wanted: Callable[[Settings], bool]) -> Any:
    """A column that only some runs have."""
    return field(default=None, metadata={"wanted": wanted})


def _validates(settings: Settings) -> bool:
    return settings.cv != "none"


def _validates_survey(settings: Settings) -> bool:
    return _validates(settings) and settings.survey is not None


@dataclass(frozen=True, kw_only=True)
class SummaryRow:
    """A row of summary.csv, whose columns are these fields in order. docs/outputs.md says what they mean.

    None is a figure that was not computed for this species, and NaN one that is undefined.
    """

    species: str
    folder: str = ""
    status: Status
    presences: int
    background: int | None = None
    bias: str | None = None
    features: str | None = None
    regularization: float | None = None
    terms: int | None = None
    gain: float | None = None
    converged: bool | None = None
    train_auc: float | None = None
    train_log_loss: float | None = None
    cv_reference: str | None = _only_if(_validates)
    cv_auc: float | None = _only_if(_validates)
    cv_auc_sd: float | None = _only_if(_validates)
    cv_gain: float | None = _only_if(_validates)
    cv_log_loss: float | None = _only_if(_validates)
    cv_boyce: float | None = _only_if(_validates)
    cv_omission: float | None = _only_if(_validates)
    null_p: float | None = _only_if(_validates)
    variables: str | None = _only_if(lambda settings: settings.selects)
    cv_gain_sd: float | None = _only_if(_validates)
    cv_log_loss_sd: float | None = _only_if(_validates)
    cv_boyce_sd: float | None = _only_if(_validates)
    cv_omission_sd: float | None = _only_if(_validates)
    cv_folds: int | None = _only_if(_validates)
    message: str | None = None
    eoo_km2: float | None = _only_if(lambda settings: settings.report)
    aoo_km2: float | None = _only_if(lambda settings: settings.report)
    # New columns go here, since users' scripts may find the released ones by position.
    novel_share: float | None = _only_if(lambda settings: bool(settings.layers) and settings.map)
    concerns: str | None = None
    survey_sites: int | None = _only_if(lambda settings: settings.survey is not None)
    survey_presences: int | None = _only_if(lambda settings: settings.survey is not None)
    cv_survey_auc: float | None = _only_if(_validates_survey)
    cv_survey_log_loss: float | None = _only_if(_validates_survey)
    cv_prevalence_log_loss: float | None = _only_if(_validates_survey)
    cv_records_auc: float | None = _only_if(_validates_survey)
    cv_records_log_loss: float | None = _only_if(_validates_survey)
    cv_calibration_slope: float | None = _only_if(_validates_survey)

    @classmethod
    def columns(cls, settings: Settings) -> list[str]:
        """The header of a run's summary.csv, which does not depend on what became of its species."""
        return [each.name for each in fields(cls) if "wanted" not in each.metadata or each.metadata["wanted"](settings)]

    def as_row(self) -> Row:
        """The cells that have a value, by column."""
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class SpeciesResult:
    """What summary.csv, the reports, --resume and `sdm compare` need to know of a species."""

    summary: SummaryRow
    notices: list[Notice] = field(default_factory=list)
    """Its warnings, then its notes. Their text does not name the species."""
    tables: dict[str, list[Row]] = field(default_factory=dict)
    """As in the CSV files of these names. Once saved, an undefined figure is None."""
    validation: Row = field(default_factory=dict)
    """As in `evaluation.analysis.Analysis`."""

    @property
    def fitted(self) -> bool:
        return self.summary.status == "fitted"

    @property
    def warnings(self) -> list[str]:
        return [each.text for each in self.notices if each.level == logging.WARNING]

    @property
    def notes(self) -> list[str]:
        return [each.text for each in self.notices if each.level == logging.INFO]

    def brief(self) -> "SpeciesResult":
        """Without the tables, which a run of thousands of species cannot keep in memory."""
        return SpeciesResult(self.summary, self.notices, validation={"block_km": self.validation.get("block_km")})

    def judged(self, **columns: Any) -> Self:
        """With these columns in its summary, and with the concerns that they raise."""
        from maxent_sdm.analysis.checks import Figures  # loads the fitters, which a prediction does not need
        from maxent_sdm.analysis.concerns import joined_codes, warnings_from

        def raised_by(row: SummaryRow) -> Iterator[Notice]:
            figures = {name: value for name, value in row.as_row().items() if name in Figures._fields}
            return warnings_from(Figures(**figures), row.species)

        summary = replace(self.summary, **columns)
        known = {each.code for each in self.notices}
        if self.summary.concerns is not None:  # the fit judged the other columns, and knew of any survey
            known |= {each.code for each in raised_by(self.summary)}
        new = [each for each in raised_by(summary) if each.code not in known]
        notices = sorted([*self.notices, *new], key=lambda each: -each.level)
        return replace(self, summary=replace(summary, concerns=joined_codes(notices)), notices=notices)

    def as_json(self) -> dict[str, Any]:
        return {
            "summary": self.summary.as_row(),
            "warnings": self.warnings,
            "notes": self.notes,
            "tables": self.tables,
            "validation": self.validation,
            "notices": [each._asdict() for each in self.notices],
        }

    @classmethod
    def from_json(cls, document: Any) -> Self:
        """Raises `msgspec.ValidationError` for anything but a result.json."""
        saved = msgspec.convert(document, _SavedResult)
        cells = {name: math.nan if value is None else value for name, value in saved.summary.items()}
        summary = msgspec.convert(cells, SummaryRow)
        if saved.notices is None:
            notices = [Notice(logging.WARNING, text, species=summary.species) for text in saved.warnings]
            notices += [Notice(logging.INFO, text, species=summary.species) for text in saved.notes]
        else:
            notices = [Notice(each.level, each.text, each.code, each.species) for each in saved.notices]
        result = cls(summary, notices, saved.tables, saved.validation)
        return result.judged() if summary.concerns is None else result  # the first release had no concerns


class _SavedNotice(msgspec.Struct):
    level: int
    text: str
    code: str
    species: str


class _SavedResult(msgspec.Struct):
    summary: Row
    warnings: list[str]
    notes: list[str]
    tables: dict[str, list[Row]]
    validation: Row
    notices: list[_SavedNotice] | None = None
    """The first release saved only the texts."""
