"""Apply the rules to a table, and tell the user what they dropped."""

from collections.abc import Iterable, Sequence

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError, stop
from maxent_sdm.progress import tracked_if_slow
from maxent_sdm.records import flags
from maxent_sdm.records.account import FLAGGED, KEPT, Account
from maxent_sdm.records.environment import Environment
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.frame import Conversion
from maxent_sdm.records.records import Records, RecordTable, rows_by_label
from maxent_sdm.records.rules import FLAGS, RULES, STATUSES, Rule, rules_named
from maxent_sdm.records.sources import NOT_A_SPECIES, OBSCURED
from maxent_sdm.settings.choices import IMPRECISE

_FEWEST_TO_FIT, _FEWEST_TO_TRUST = 2, 15
_WITH_VALUES = (KEPT, "in-survey", "duplicate", "thinned", "no-effort")


def screen(
    table: RecordTable,
    environment: Environment,
    rules: Iterable[Rule],
    filters: Filters = Filters(),  # noqa: B008  (frozen)
    conversion: Conversion = Conversion(),  # noqa: B008
) -> Records:
    """Put a table's rows in an environment, and drop those that fail the rules."""
    names, points = (table.species, table.given_names or table.species), table.points
    account = Account(list(STATUSES)[1:], list(FLAGS), *names, points.x, points.y)
    records = Records(table, environment, filters, conversion, account)
    apply_rules(records, rules)
    return records


def apply_rules(records: Records, rules: Iterable[Rule]) -> None:
    for rule in tracked_if_slow(rules, "Checking the records"):
        failures = rule.test(records)
        if isinstance(failures, dict):
            for layer, rows in failures.items():
                records.account.drop(rows, rule.status, layer)
        elif failures is not None and rule.is_flag:
            records.account.flag(failures, rule.status)
        elif failures is not None:
            records.account.drop(failures, rule.status)


def warn_of_drops(records: Records, outcome: str = "dropped", *, routine_as_notes: bool = False) -> None:
    """One message for each rule that dropped rows. `outcome` says what becomes of them."""
    table = records.table
    wanted = len(records) - records.account.counts().get("other-species", 0)
    for rule, count in _drops(records):
        rows, cause = notices.counted(count, table.noun), _cause(rule, records)
        is_routine = routine_as_notes and count <= rule.routine_up_to * wanted
        if is_routine and rule.undo is not None:
            notices.decide(f"Dropped {rows} because {cause}.", rule.undo(records), rule.status)
            continue
        first = int(records.account.having(rule.status).argmax())
        line = table.line_of(first) if count == 1 else f"first on {table.line_of(first)}"
        text = f"{rows} {outcome}, because {cause} ({rule.example(table, first) if rule.example else line})."
        if is_routine:
            notices.note(text, rule.status)
        else:
            notices.warn(f"{table.label}: {text}", rule.status)


def fittable_species(records: Records, wanted: Sequence[int]) -> dict[int, str | None]:
    """The wanted species, each with the reason if dropping its flagged records left too few. It stops if all have one.

    A name that is no species, such as a genus, is left out, unless the user asked for it or there is no other.
    """
    account, names = records.account, records.table.species.names
    if not account.having(FLAGGED).any():
        return dict.fromkeys(wanted)
    kept = records.rows_by_species()
    flagged = rows_by_label(records.table.species, np.flatnonzero(account.having(FLAGGED)))
    if not records.filters.species:
        unidentified = account.flagged(NOT_A_SPECIES)
        are_species = [code for code in wanted if len(kept[code]) or not unidentified[flagged[code]].any()]
        wanted = are_species or wanted
    refusals = {code: _why_too_few(records, len(kept[code]), flagged[code]) for code in wanted}
    if refusals and all(refusals.values()) and records.environment.names:  # without variables, no fit is meant
        others = f" The same goes for {len(wanted) - 1:,} other species." if len(wanted) > 1 else ""
        stop(f"{names[wanted[0]]} cannot be fitted. {refusals[wanted[0]]}{others}")
    return refusals


def _why_too_few(records: Records, left: int, flagged: Integers) -> str | None:
    """Vague records are still true ones, so it is for the user to choose between them and a handful of exact ones."""
    if left >= _FEWEST_TO_TRUST:
        return None
    account = records.account
    errors = [flag for flag in records.dropped_flags if flag not in (OBSCURED, IMPRECISE)]
    only_vague = flagged[account.first_flags(flagged, errors) < 0]
    places = len(np.unique(records.x[only_vague] + 1j * records.y[only_vague]))
    if places > left and places + left >= _FEWEST_TO_FIT:
        lost = only_vague
    elif left < _FEWEST_TO_FIT <= left + len(flagged):
        lost = flagged
    else:
        return None
    counts = account.flag_counts(lost, records.dropped_flags)
    meanings = "; ".join(f"{count:,} {flag}: {FLAGS[flag]}" for flag, count in counts.items())
    coarser = ", or use layers with larger cells" if lost is only_vague else ""
    return (
        f"It has {notices.counted(left, 'record')} left without the flagged ones ({meanings}). To fit those too, add "
        f"--keep {','.join(counts)}{coarser}."
    )


def scorable_sites(records: Records) -> Sites:
    """The variables at every row that has them, with its `row`, so that dropped records can be given a suitability."""
    rows = np.flatnonzero(records.account.having(*_WITH_VALUES))
    parts = [(records, rows)]
    unread = records.account.having("excluded", FLAGGED, "outside-study-area")
    if unread.any():
        again = screen(records.table, records.environment, (), Filters(), records.conversion)
        again.account.drop(~unread, "excluded")
        try:
            with notices.collected(silent=True):
                apply_rules(again, rules_named("no-date", "no-layers-for-date", "off-grid", "no-data"))
            parts.append((again, np.flatnonzero(again.kept)))
        except InputError:  # text in place of a value, which is no fault in a row that is not used
            pass
    places = [(part.places, part.values, part.places.of_row[rows]) for part, rows in parts]
    return Sites(
        np.concatenate([where.x[at] for where, _, at in places]),
        np.concatenate([where.y[at] for where, _, at in places]),
        {name: np.concatenate([values[name][at] for _, values, at in places]) for name in records.values},
        row=np.concatenate([rows for _, rows in parts]) + 1,
    )


def drops_in_brief(records: Records) -> str:
    return "; ".join(f"in {count:,}, {_cause(rule, records)}" for rule, count in _drops(records))


def require_usable(records: Records) -> None:
    if not records.kept.any():
        fix = f"add {flags.how_to_keep(records)}" if records.account.having(FLAGGED).any() else "loosen the filters"
        raise InputError(
            f"{records.table.label} has no usable {records.table.noun} ({drops_in_brief(records)}). Correct the "
            f"table, or {fix}."
        )


def _drops(records: Records) -> list[tuple[Rule, int]]:
    counts = records.account.counts()
    return [(rule, counts[rule.status]) for rule in RULES if rule.warns and rule.status in counts]


def _cause(rule: Rule, records: Records) -> str:
    layers = sorted(records.account.counts_by_layer(rule.status).items(), key=lambda pair: -pair[1])
    if len(layers) == 1:
        return f"there is no value in {layers[0][0]}"
    if layers:
        return "there is no value in " + notices.listed((f"{name} at {count:,}" for name, count in layers), 6)
    return rule.cause(records) if rule.cause else rule.meaning
