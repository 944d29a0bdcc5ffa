"""The way a table is saved never changes what is read."""

import csv
import gzip
import io
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.errors import InputError
from maxent_sdm.records.coordinates import find_coordinates, read_points
from maxent_sdm.tables import quotes, source
from maxent_sdm.tables import rows as records
from maxent_sdm.tables.long_csv import joined, number_letters, text_letters
from maxent_sdm.tables.numbers import TEXT, read_number, read_plain_numbers
from maxent_sdm.tables.table import open_table
from maxent_sdm.tables.tokenizer import Dialect, blocks
from tests.support.tables import prepared, save, zipped

quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)

NOTES = st.text("ab é,;|\t\"'\n", max_size=12)
ROW = st.fixed_dictionaries(
    {
        "species": st.sampled_from(["Bradypus variegatus", "Cebus ñandú", "Aus bus (L., 1758)"]),
        "lon": st.integers(-1_800_000, 1_800_000).map(lambda n: n / 10**4),
        "lat": st.integers(-90_000, 90_000).map(lambda n: n / 10**3),
        "rain": st.integers(0, 50_000).map(lambda n: n / 10),
        "notes": NOTES,
    }
)
WAYS = st.fixed_dictionaries(
    {
        "order": st.permutations(["species", "lon", "lat", "rain", "notes"]),
        "delimiter": st.sampled_from(",;\t|"),
        "mark": st.sampled_from(".,"),
        "newline": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
        "case": st.sampled_from([str, str.upper, " {} ".format]),
        "title": st.sampled_from([[], [["Sloths, 2019; by us"], []], [["Species:", "several"], ["", ""]]]),
        "extras": st.sets(st.sampled_from(["hint", "blanks", "trailing", "row names", "repeat", "no last newline"])),
        "pack": st.sampled_from([bytes, gzip.compress, lambda content: zipped({"t.csv": content, "README.txt": "x"})]),
        "piece": st.sampled_from([64, 200, 2**21]),
    }
)


def saved(rows, way):
    def cell(value):
        return str(value).replace(".", way["mark"]) if isinstance(value, float) else value

    header, extras = [way["case"](name) for name in way["order"]], way["extras"]
    body = [[cell(row[name]) for name in way["order"]] for row in rows]
    if "row names" in extras:
        header, body = ["", *header], [[number, *row] for number, row in enumerate(body, 1)]
    if "trailing" in extras:
        header, body = [*header, ""], [[*row, ""] for row in body]
    if "repeat" in extras:
        body.insert(1, header)
    if "blanks" in extras:
        body = [[], *body[:1], [""] * len(header), [], *body[1:], [""] * len(header)]
    text = io.StringIO(newline="")
    text.write(f"sep={way['delimiter']}\r\n" if "hint" in extras else "")
    writer = csv.writer(text, delimiter=way["delimiter"], quoting=way["quoting"], lineterminator="\r\n")
    writer.writerows([*way["title"], header, *body])
    content = text.getvalue().removesuffix("\r\n" if "no last newline" in extras else "")
    return way["pack"](content.replace("\r\n", way["newline"]).encode(way["encoding"]))


@quick
@given(st.lists(ROW, min_size=1, max_size=12), WAYS)
def test_the_way_of_saving_changes_nothing(tmp_path_factory, rows, way):
    path = save(tmp_path_factory.getbasetemp() / "saved.csv", saved(rows, way))
    with mock.patch.object(records, "PIECE_BYTES", way["piece"]), mock.patch.object(source, "_LARGE_BYTES", 300):
        table = open_table(path)
        cells = table.read(way["order"])
    points = read_points(cells, find_coordinates(table, None, None))
    read = {"lon": points.x.tolist(), "lat": points.y.tolist(), "rain": cells["rain"].numbers().tolist()}
    read |= {name: cells[name].texts() for name in ("species", "notes")}
    assert read == {name: [row[name] for row in rows] for name in read}


@quick
@given(st.lists(st.lists(NOTES, min_size=2, max_size=4), min_size=1, max_size=6), st.integers(1, 40))
def test_splitting_agrees_with_the_csv_module_whichever_way_quotes_are_paired(rows, piece):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    content = text.getvalue().encode()

    def split():
        pieces = [content[start : start + piece] for start in range(0, len(content), piece)]
        found = [block.row(index) for block in blocks(pieces, Dialect(b","), "t") for index in range(len(block))]
        return [[cell.decode() for cell in row] for row in found if row != [b""]]

    assert split() == rows
    with mock.patch.object(quotes, "paired_in_order", return_value=None):
        assert split() == rows


@quick
@given(st.lists(st.text("0123456789012345.,-+ e", max_size=9) | st.floats().map(repr), min_size=1, max_size=20))
def test_the_quick_number_reader_agrees_with_the_general_one(cells):
    values, forms = read_plain_numbers(np.array([cell.encode() for cell in cells], "S"))
    for cell, value, form in zip(cells, values, forms, strict=True):
        if form != TEXT:
            np.testing.assert_equal((value, form), read_number(cell), cell)


@quick
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_numbers_are_read_to_the_last_bit(tmp_path_factory, values):
    path = save(tmp_path_factory.getbasetemp() / "bits.csv", "id,v\n" + "".join(f"1,{value!r}\n" for value in values))
    assert open_table(path).read(["v"])["v"].numbers().tolist() == values


@quick
@given(st.lists(st.tuples(st.floats(-1e11, 1e11) | st.floats(-180, 180), NOTES), min_size=1, max_size=9))
def test_long_tables_are_written_as_the_csv_module_reads_them(rows):
    numbers, texts = np.array([np.nan, *(row[0] for row in rows)]), ["", *("a" + row[1] for row in rows)]
    content = joined([number_letters(np.arange(len(texts))), number_letters(numbers), text_letters(texts)])
    counters, written, read = zip(*csv.reader(io.StringIO(content.decode())), strict=True)
    assert (list(read), list(counters)) == (texts, [str(number) for number in range(len(texts))])
    assert written[0] == ""
    assert [float(cell) for cell in written[1:]] == pytest.approx(numbers[1:], abs=1e-6, rel=1e-9)


DAMAGE = st.lists(
    st.tuples(
        st.integers(0, 400),
        st.integers(0, 12),
        st.sampled_from(
            [b"", b",", b";", b"\t", b"\n", b'"', b" ", b"-", b".", b"\0", b"\xff", b"e99", b"NA", b"#", b"0"]
        ),
    ),
    max_size=8,
)


@quick
@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(ROW, min_size=1, max_size=6), WAYS, DAMAGE, st.booleans())
def test_a_damaged_table_is_read_or_refused_with_a_message(tmp_path_factory, rows, way, damage, as_background):
    content = saved(rows, way)
    for start, length, replacement in damage:
        start %= len(content) + 1
        content = content[:start] + replacement + content[start + length :]
    path = save(tmp_path_factory.getbasetemp() / "damaged.csv", content)
    try:
        study, _ = prepared(path, background=path if as_background else None)
    except InputError as error:
        assert "damaged.csv" in str(error)
    else:
        assert sum(len(each.data.presences) for each in study.species) == study.records.kept.sum()
