"""Models as Java Maxent's .lambdas files."""

from collections.abc import Sequence
from pathlib import Path

from maxent_sdm.atomic import write_text
from maxent_sdm.errors import InputError
from maxent_sdm.notices import warn
from maxent_sdm.store.lambdas import lambdas_text
from maxent_sdm.store.models import StoredModel, load_models
from maxent_sdm.store.output_folder import OutputFolder


def export(
    model_path: str | Path,
    output: str | Path,
    *,
    species: Sequence[str] = (),
    drop_cap: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write `<folder>.lambdas` for each model. If the format cannot hold one of them, none is written."""
    folder = OutputFolder(Path(output), "export", overwrite=overwrite)
    stored = load_models(Path(model_path), species)
    texts = {f"{each.folder}.lambdas": _text(each) for each in stored}
    capped = [each for each in stored if each.model.members[0].exponent.cap is not None]
    if capped and not drop_cap:
        raise InputError(
            f"{capped[0].path} was fitted with --bias approx-factor, which caps the prediction at its highest value "
            "among the target-group sites, and a .lambdas file cannot hold that cap. Add --drop-cap to export the "
            "model without it, or refit with --bias factor."
        )
    if drop_cap and not capped:
        raise InputError("--drop-cap has no effect: only --bias approx-factor gives a model a cap. Leave it out.")
    with folder.writing(texts, [each.path for each in stored]) as destination:
        for name, text in texts.items():
            write_text(destination / name, text)
    if capped:
        warn("The cap of approx-factor was dropped: Java Maxent will predict higher than sdm wherever it applied.")
    return [folder.path / name for name in texts]


def _text(stored: StoredModel) -> str:
    try:
        return lambdas_text(stored.model)
    except InputError as refusal:
        raise InputError(f"{stored.path}: {refusal}") from None
