"""The ODMAP protocol of Zurell et al. (2020): every required element, and the optional ones that a run knows."""

from typing import NamedTuple

from maxent_sdm.evaluation.collinearity import STRONG_CORRELATION
from maxent_sdm.notices import counted, listed
from maxent_sdm.reporting.species.content import SpeciesReport
from maxent_sdm.reporting.species.methods import Methods
from maxent_sdm.reporting.wording import THRESHOLDS, fixed, is_number, p_value, percent, sentences, significant
from maxent_sdm.version import __version__

_NONE = "None in this run."
_IF_PROJECTED = "fill this in only if you project the model"


class Entry(NamedTuple):
    known: str
    wanted: str = ""
    """What the author must add."""


Section = dict[str, Entry | str]


def _ask(wanted: str) -> Entry:
    return Entry("", wanted)


def odmap_rows(methods: Methods) -> dict[str, dict[str, Entry]]:
    sections = {
        "Overview": _overview(methods),
        "Data: biodiversity data": _biodiversity(methods),
        "Data: partitioning": _partitioning(methods),
        "Data: predictor variables": _predictors(methods),
        "Data: transfer data": _transfer(methods),
        "Model": _model(methods),
        "Assessment": _assessment(methods),
        "Prediction": _prediction(methods),
    }
    replaced, added = _for_survey(methods)

    def entry(element: str, given: Entry | str) -> Entry:
        if isinstance(given, Entry):
            return given
        return Entry(replaced.get(element) or sentences(given, added.get(element)))

    return {name: {element: entry(element, each) for element, each in rows.items()} for name, rows in sections.items()}


def _for_survey(methods: Methods) -> tuple[dict[str, str], dict[str, str]]:
    """The sections are written for records alone. A survey replaces the text of some elements, and adds to others."""
    if not (phrase := methods.survey.phrase):
        return {}, {}
    survey = f"{phrase[0].upper()}{phrase[1:]}."
    replaced = {"Target output": "Probability of presence, and an index of suitability.", "Absence data": survey}
    added = {
        "Response data type": "Presences and absences.",
        "Modelling techniques": "Penalised complementary log-log regression of the survey.",
        "Sample size": survey,
        "Training data": "The survey was fitted at all its usable sites.",
        "Model settings (fitting)": methods.survey.model,
        "Performance on validation data": methods.survey.scores,
    }
    if methods.report.result.data.survey_alone:
        of_records = ("Background data", "Errors and biases", "Performance on training data")
        replaced |= added | dict.fromkeys(of_records, "Not applicable to a survey alone.")
        replaced["Coefficients"] = "Posterior modes."
        replaced["Model workflow"] = "Survey sites were checked, matched to the variables and fitted."
    return replaced, added


def _overview(methods: Methods) -> Section:
    report, years = methods.report, methods.data.years
    members = len(report.result.model.members)
    steps = (
        "Records were checked and matched to the variables",
        methods.selection and "variables were selected",
        methods.tuning and "the settings were tuned",
        "the model was fitted",
        methods.geography and "a spatial term was added",
        methods.survey.model and "the survey was fitted",
        report.validated and "the whole procedure was cross-validated",
    )
    return {
        "Study title": _ask("the title of your study"),
        "Author names": _ask("the authors"),
        "Contact": _ask("an email address"),
        "Study link": _ask("a DOI or web address"),
        "Model objective": _ask(
            "one of inference and explanation, mapping and interpolation, or forecast and transfer"
        ),
        "Target output": "A continuous index of habitat suitability.",
        "Focal taxon": report.taxon,
        "Location": _ask("the name of the region"),
        "Spatial extent": _extent(report) or _ask("the longitudes and latitudes that the study covers"),
        "Spatial resolution": _resolution(report) or _ask("the size of a cell or plot"),
        "Temporal extent": f"Records {years}." if years else _ask("the years of the records"),
        "Boundary": _ask("whether the study area's edge is a rectangle, natural or political"),
        "Observation type": _ask("the kind of records, such as field survey, museum specimens or citizen science"),
        "Response data type": "Presence-only records.",
        "Predictor types": _ask("the kinds of variable, such as climatic, topographic, soil or habitat"),
        "Hypotheses": _ask("how you expect the species to respond to its environment"),
        "Model assumptions": Entry(
            "The species is at equilibrium with its environment, the variables include those that limit it, and the "
            "records are independent, with no sampling bias beyond any that was corrected.",
            "how far these hold for your species",
        ),
        "Modelling techniques": "Maxent.",
        "Model complexity": sentences("Limited by a penalty on the weights.", methods.tuning),
        "Model averaging": f"An ensemble of {members} maxent models." if report.ensemble else _NONE,
        "Model workflow": f"{listed(filter(None, steps))}.",
        "Software": f"maxent-sdm {__version__}.",
        "Code availability": _ask("where readers can get your commands and settings"),
        "Data availability": _ask("where readers can get the records and the layers"),
    }


def _extent(report: SpeciesReport) -> str:
    if report.figures.background_bounds is None:
        return ""
    west, south, east, north = report.figures.background_bounds
    if unit := report.figures.geometry.km_per_unit:
        return f"The background spans {significant((east - west) * unit)} by {significant((north - south) * unit)} km."
    first, last = (fixed(longitude - 360 if longitude > 180 else longitude, 2) for longitude in (west, east))
    return f"The background spans longitude {first} to {last} and latitude {fixed(south, 2)} to {fixed(north, 2)}."


def _resolution(report: SpeciesReport) -> str:
    if not report.figures.cell_size:
        return ""
    unit = report.figures.geometry.km_per_unit
    across, down = (significant(size * (unit or 1)) for size in report.figures.cell_size)
    return f"Cells of {across} by {down} {'km' if unit else 'degrees'}."


def _crs_name(crs: str) -> str:
    from maxent_sdm.layers.crs import crs_name

    return crs_name(crs)


def _biodiversity(methods: Methods) -> Section:
    report, data = methods.report, methods.data
    return {
        "Taxon names": report.taxon,
        "Taxonomic reference system": Entry(data.names, "the checklist that the names follow"),
        "Ecological level": _ask("whether you model a species, populations or individuals"),
        "Data sources": _ask("the DOI or address of the records, and when you obtained them"),
        "Sampling design": _ask("how the records were collected"),
        "Sample size": f"{counted(report.result.data.records, 'presence record')}.",
        "Cleaning and scaling": data.cleaning or _NONE,
        "Absence data": _NONE,
        "Background data": sentences(data.background, data.added_share),
        "Errors and biases": data.correction,
    }


def _partitioning(methods: Methods) -> Section:
    report = methods.report
    return {
        "Training data": sentences(
            f"The final model was fitted to {counted(report.result.model.fit.presences, 'record')}.",
            methods.data.replicate,
        ),
        "Validation data": sentences(methods.validation, methods.survey.validation),
        "Test data": _ask("any independent survey that you scored with sdm evaluate"),
    }


def _predictors(methods: Methods) -> Section:
    report = methods.report
    names = [
        report.labels.with_name(variable.name) + (", categorical" if variable.categorical else "")
        for variable in report.result.data.variables
    ]
    crs = report.figures.crs
    return {
        "Predictor variables": f"{'; '.join(names)}.",
        "Data sources": _ask("the source and version of each variable"),
        "Spatial extent": _ask("the extent of the layers as you obtained them"),
        "Spatial resolution": Entry(_resolution(report), "the resolution as you obtained them, if it differed"),
        "Coordinate reference system": _crs_name(crs) if crs else _ask("the one that your inputs use"),
        "Temporal extent": _ask("the period that the variables describe"),
        "Data processing": Entry(methods.data.layers, "anything that you did to the layers beforehand"),
    }


def _transfer(methods: Methods) -> Section:
    elements = ("Data sources", "Spatial extent", "Spatial resolution", "Temporal extent", "Models and scenarios")
    return {
        **dict.fromkeys(elements, _ask(_IF_PROJECTED)),
        "Quantification of novelty": Entry(methods.novelty, _IF_PROJECTED),
    }


def _model(methods: Methods) -> Section:
    report, fit = methods.report, methods.report.result.model.fit
    pairs, weight = len(report.figures.correlations.strong), report.result.model.geography_weight
    rules = "; ".join(THRESHOLDS[threshold.rule] for threshold in report.result.thresholds)
    return {
        "Variable pre-selection": methods.selection or _NONE,
        "Multicollinearity": f"{counted(pairs, 'pair') if pairs else 'No pair'} of the model's continuous variables "
        f"had |r| of {STRONG_CORRELATION} or more over the background.",
        "Model settings (fitting)": sentences(
            methods.model, f"The fit {'converged' if fit.converged else 'did not converge'}."
        ),
        "Model settings (extrapolation)": methods.clamping or _ask("whether variables were clamped"),
        "Coefficients": f"Penalised maximum likelihood estimates, of which {report.result.model.terms:,} are not zero.",
        "Parameter uncertainty": methods.refits or _NONE,
        "Variable importance": methods.importance or _NONE,
        "Model selection": methods.tuning or _NONE,
        "Model averaging and ensembles": methods.model if report.ensemble else _NONE,
        "Spatial autocorrelation": sentences(
            methods.geography or "Not modelled.",
            weight is not None and f"That weight was {weight:.2f}.",
            report.block_km and "Validation held out spatial blocks.",
        ),
        "Threshold selection": Entry(rules and f"Computed: {rules}.", "which rule you used, if any"),
    }


def _assessment(methods: Methods) -> Section:
    report, auc = methods.report, methods.report.result.train_auc
    gain = fixed(report.result.model.fit.gain)
    return {
        "Performance on training data": sentences(
            f"{'Mean regularized gain of the members' if report.ensemble else 'Regularized gain'} {gain}.",
            is_number(auc) and f"AUC {fixed(auc)} against the uniform background.",
        ),
        "Performance on validation data": _held_out_scores(report),
        "Performance on test data": _ask("the scores from sdm evaluate, if you have an independent survey"),
        "Response shapes": Entry(
            "Partial response curves were drawn." if report.result.responses else "",
            "whether the responses are ecologically plausible",
        ),
        "Expert judgement": _ask("whether someone who knows the species has looked at the map"),
    }


def _held_out_scores(report: SpeciesReport) -> str:
    validation, test, nulls = report.result.validation, report.result.hold_out, report.result.nulls
    if validation is None or not report.validated:
        return f"AUC {fixed(test.auc)} against the background." if test else report.why_unvalidated
    scores = {"AUC": validation.auc, "Boyce index": validation.boyce, "gain": validation.gain}
    scores["omission"] = validation.omission
    known = (
        f"{name} {fixed(score.mean)} ± {fixed(score.sd)}" for name, score in scores.items() if is_number(score.mean)
    )
    return sentences(
        f"Mean ± SD over folds, against {report.reference_phrase}: {listed(known)}.",
        nulls and f"The p-value against null models is {p_value(nulls.p)}.",
    )


def _prediction(methods: Methods) -> Section:
    report = methods.report
    share = report.result.map and report.result.map.novel_share
    folds = report.validated and "The spread of scores and responses over folds."
    replicates = report.replicate and f"The spread over the species' {report.replicate.count:,} replicates."
    novel = f"Of the area above the 10th-percentile threshold, {percent(share)} is extrapolated."
    return {
        "Prediction unit": methods.output,
        "Algorithmic uncertainty": "The standard deviation among the ensemble's members." if report.ensemble else _NONE,
        "Input data and parameter uncertainty": sentences(methods.refits, folds, replicates) or _NONE,
        "Scenario uncertainty": _ask(_IF_PROJECTED),
        "Novel environments": novel if is_number(share) else _ask(_IF_PROJECTED),
    }
