"""One species' results as plain rows, which the run folder holds and the reports read."""

import numpy as np

from maxent_sdm.analysis.checks import Evidence
from maxent_sdm.arrays import Row
from maxent_sdm.evaluation.cross_validation import ROC_SHARES, ScoredFold, Scores, Validation
from maxent_sdm.evaluation.folds import Folds
from maxent_sdm.evaluation.nulls import NullTest
from maxent_sdm.evaluation.scoring import Description
from maxent_sdm.evaluation.selection import Selection
from maxent_sdm.evaluation.tuning import Tuning
from maxent_sdm.model.model import Model

TABLES = (
    "thresholds",
    "importance",
    "responses",
    "folds",
    "fold_members",
    "selection",
    "tuning",
    "jackknife",
    "null_models",
    "replicates",
    "survey_calibration",
)


def summary_row(described: Description, evidence: Evidence) -> Row:
    columns = _fit_columns(described.model, len(evidence.data.found))
    columns |= {"train_auc": described.train_auc, "train_log_loss": described.train_log_loss}
    if validation := evidence.validation:
        columns |= {"cv_reference": validation.folds.options.reference, "cv_folds": len(validation.scored)}
        for name, mean, sd in zip(Scores._fields, validation.mean, validation.sd, strict=True):
            columns |= {f"cv_{name}": mean, f"cv_{name}_sd": sd}
    if (survey := evidence.data.survey) is not None and survey.present is not None:
        columns |= {"survey_sites": len(survey), "survey_presences": int(survey.present.sum())}
    if evidence.survey:
        columns |= {f"cv_{name}": score for name, score in evidence.survey.scores._asdict().items()}
    if selection := evidence.fit.choice(Selection):
        columns["variables"] = ";".join(selection.names)
    return columns


def _fit_columns(model: Model, presences: int) -> Row:
    summary = model.summary
    assert summary is not None
    return {
        "presences": presences,
        "background": summary.background,
        "bias": summary.bias,
        "features": summary.features,
        "regularization": summary.regularization,
        "terms": model.term_count,
        "gain": summary.gain,
        "converged": summary.converged,
    }


def fit_tables(described: Description, evidence: Evidence) -> dict[str, list[Row]]:
    """The tables of what the fit chose, and of how it was validated."""
    fit, selection = evidence.fit, evidence.fit.choice(Selection)
    tables = {"thresholds": [threshold.as_row() for threshold in described.thresholds]}
    if evidence.validation:
        tables["folds"] = _fold_table(evidence.validation, with_variables=selection is not None)
        tables["fold_members"] = _member_table(evidence.validation.folds)
    if evidence.survey:
        tables["survey_calibration"] = evidence.survey.calibration
    if selection:
        tables["selection"] = [verdict._asdict() for verdict in selection.verdicts]
    if tuning := fit.choice(Tuning):
        tables["tuning"] = tuning.table()
    if described.model.replicates:
        tables["replicates"] = [
            {"replicate": number, **_fit_columns(replicate, len(fit.data.found))}
            for number, replicate in enumerate(described.model.replicates, 1)
        ]
    return tables


def _fold_table(validation: Validation, *, with_variables: bool) -> list[Row]:
    folds, rows = validation.folds, []
    for result in validation.results:
        held_out = int(np.count_nonzero(folds.numbers["presences"] == result.number))
        row: Row = {
            "fold": folds.names[result.number],
            "status": "scored" if isinstance(result, ScoredFold) else "failed",
            "train_presences": len(folds.data.presences) - held_out,
            "test_presences": held_out,
        }
        if isinstance(result, ScoredFold):
            row |= {"reference": folds.options.reference, "reference_sites": result.reference_sites}
            row |= {**result.scores._asdict(), "train_auc": result.train_auc}
            fitted = _fit_columns(result.model, row["train_presences"])
            row |= {name: fitted[name] for name in ("features", "regularization", "terms", "converged")}
            if with_variables:
                row["variables"] = ";".join(result.model.names)
        rows.append(row)
    return rows


def _member_table(folds: Folds) -> list[Row]:
    presences, numbers = folds.data.presences, folds.numbers["presences"]
    rows = np.arange(1, len(presences) + 1) if presences.row is None else presences.row
    columns = zip(rows.tolist(), presences.x.tolist(), presences.y.tolist(), numbers.tolist(), strict=True)
    return [{"row": row, "x": x, "y": y, "fold": folds.names[number]} for row, x, y, number in columns]


def null_table(nulls: NullTest) -> list[Row]:
    scores = zip(nulls.auc.tolist(), nulls.gain.tolist(), strict=True)
    return [{"null": number, "cv_auc": auc, "cv_gain": gain} for number, (auc, gain) in enumerate(scores, 1)]


def validation_details(validation: Validation) -> Row:
    results = [result if isinstance(result, ScoredFold) else None for result in validation.results]
    return {
        "block_km": validation.folds.block_km,
        "signatures": [result.signature if result else None for result in results],
        "roc_shares": ROC_SHARES.round(4).tolist(),
        "roc": [result.roc.round(4).tolist() if result else None for result in results],
    }
