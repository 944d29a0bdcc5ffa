"""Apply the rules to a table, and tell the user what they dropped."""

from collections.abc import Iterable

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.records.account import Account
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.frame import Conversion
from maxent_sdm.records.records import Environment, Records, RecordTable
from maxent_sdm.records.rules import FLAGS, RULES, STATUSES, Rule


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
    for rule in rules:
        failures = rule.test(records)
        if isinstance(failures, dict):
            for layer, rows in failures.items():
                records.account.drop(rows, rule.status, layer)
        elif failures is not None and rule.is_flag:
            records.account.flag(failures, rule.status)
        elif failures is not None:
            records.account.drop(failures, rule.status)


def warn_of_drops(records: Records, outcome: str = "dropped", *, routine_as_notes: bool = False) -> None:
    """One warning for each rule that dropped rows. `outcome` says what becomes of them."""
    table = records.table
    wanted = len(records) - records.account.counts().get("other-species", 0)
    for rule, count in _drops(records):
        first = int(records.account.having(rule.status).argmax())
        line = table.line_of(first) if count == 1 else f"first on {table.line_of(first)}"
        tell = notices.note if routine_as_notes and count <= rule.routine_up_to * wanted else notices.warn
        tell(
            f"{table.label}: {notices.counted(count, table.noun)} {outcome}, because {_cause(rule, records)} "
            f"({rule.example(table, first) if rule.example else line}).",
            rule.status,
        )


def drops_in_brief(records: Records) -> str:
    return "; ".join(f"in {count:,}, {_cause(rule, records)}" for rule, count in _drops(records))


def require_usable(records: Records) -> None:
    if not records.kept.any():
        raise InputError(
            f"{records.table.label} has no usable {records.table.noun} ({drops_in_brief(records)}). Correct the "
            "table, or loosen the filters."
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
