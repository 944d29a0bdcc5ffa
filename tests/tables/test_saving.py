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
from maxent_sdm.records.coordinates import find_coordinates
from maxent_sdm.records.points import read_points
from maxent_sdm.tables import source
from maxent_sdm.tables.numbers import COMMA_OR_GROUP, POINT_OR_GROUP, TEXT, read_number
from maxent_sdm.tables.rows import Dialect, split_rows
from maxent_sdm.tables.table import open_table
from maxent_sdm.tables.writer import write_columns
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
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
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
    with mock.patch.object(source, "PIECE_BYTES", way["piece"]):
        table = open_table(path)
        cells = table.read(way["order"])
    points = read_points(cells, find_coordinates(table, None, None))
    read = {"lon": points.x.tolist(), "lat": points.y.tolist(), "rain": cells["rain"].numbers().tolist()}
    read |= {name: cells[name].texts() for name in ("species", "notes")}
    assert read == {name: [row[name] for row in rows] for name in read}


@quick
@given(st.lists(st.lists(NOTES, min_size=2, max_size=4), min_size=1, max_size=6), st.integers(1, 40))
def test_rows_are_split_as_they_were_written_however_the_text_is_cut(rows, piece):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    content = text.getvalue()
    pieces = [content[start : start + piece] for start in range(0, len(content), piece)]
    assert [
        row for block in split_rows(pieces, Dialect(","), "t") for row in block.rows if row not in ([], [""])
    ] == rows


@quick
@given(st.lists(st.text("0123456789012345.,-+ e", max_size=9) | st.floats().map(repr), min_size=1, max_size=20))
def test_a_column_reads_its_numbers_as_each_cell_is_read_alone(tmp_path_factory, cells):
    text = "lon\tlat\n" + "".join(f"1\t{cell}\n" for cell in cells)
    column = open_table(save(tmp_path_factory.getbasetemp() / "cells.csv", text)).read([1])[1]
    values, forms = np.array([read_number(cell) for cell in cells]).T
    np.testing.assert_equal(column.has_text, forms == TEXT)
    if not np.isin(forms, (POINT_OR_GROUP, COMMA_OR_GROUP)).any():
        np.testing.assert_equal(column.loose_numbers(), values)


@quick
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_numbers_are_read_to_the_last_bit(tmp_path_factory, values):
    path = save(tmp_path_factory.getbasetemp() / "bits.csv", "id,v\n" + "".join(f"1,{value!r}\n" for value in values))
    assert open_table(path).read(["v"])["v"].numbers().tolist() == values


@quick
@given(st.lists(st.tuples(st.floats(-1e11, 1e11) | st.floats(-180, 180), NOTES), min_size=1, max_size=9))
def test_long_tables_are_written_as_the_csv_module_reads_them(tmp_path_factory, rows):
    numbers, texts = np.array([np.nan, *(row[0] for row in rows)]), ["", *("a" + row[1] for row in rows)]
    path, counter = tmp_path_factory.getbasetemp() / "long.csv", np.arange(len(texts))
    write_columns(path, {"row": counter, "number": numbers, "text": (texts, counter)})
    _, *lines = csv.reader(io.StringIO(path.read_text("utf-8")))
    counters, written, read = zip(*lines, strict=True)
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
