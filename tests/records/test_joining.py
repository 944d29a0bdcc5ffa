"""Several files, sheets or files of an archive are read as one table."""

import pandas as pd
import pytest

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.occurrences import TableOptions, read_occurrences
from maxent_sdm.records.records import Role
from tests.support.tables import save, zipped

DOWNLOAD = (
    "gbifID\tspecies\tdecimalLatitude\tdecimalLongitude\toccurrenceStatus\teventDate\n"
    "1\tMus musculus\t48.125\t15.125\tPRESENT\t2001-05-01\n2\tMus musculus\t48.5\t15.5\tABSENT\t2002-05-01\n"
)
PLACES = "lon,lat\n15.25,48.25\n"


def read(paths, filters=Filters(), role=Role.OCCURRENCES, **options):  # noqa: B008
    options = TableOptions(**options)
    with notices.collected(silent=True):
        return read_occurrences(options.open(paths), role, options, filters)


def files(folder, **texts):
    return [save(folder / f"{name}.csv", text) for name, text in texts.items()]


def names(table):
    return table.species.spread(table.species.names, "").tolist()


def workbook(folder, **sheets):
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        for name, sheet in sheets.items():
            pd.DataFrame(sheet).to_excel(book, sheet_name=name, index=False)
    return folder / "book.xlsx"


def test_a_download_beside_a_field_sheet(tmp_path):
    sheet = (
        "Field trip\n\nLong W;Lat;Date;Scientific name\n3,125;40,125;1/6/2019;mus_musculus\n3,5;lost;2/6/2020;Aus bus\n"
    )
    paths = files(tmp_path, gbif=DOWNLOAD, field=sheet)
    table = read(paths, Filters(years=(2000, 2030)))
    assert table.points.x.tolist() == [15.125, 15.5, -3.125, -3.5] and table.points.y[2] == 40.125
    assert names(table) == ["Mus musculus"] * 3 + ["Aus bus"]
    assert table.absences.absent.tolist() == [False, True, False, False] and not table.absences.unmarked.any()
    assert [date[-4:] for date in table.column("date").texts()] == ["5-01", "5-01", "2019", "2020"]
    assert table.points.unreadable_place(3) == f"{paths[1]}, line 5: 'lost' in the column 'Lat'"
    assert table.cells.line_of(1) == f"line 3 of {paths[0]}"
    assert table.cells.table.files == paths


def test_a_named_column_need_be_in_only_one_file(tmp_path):
    paths = files(tmp_path, gbif=DOWNLOAD, field="beast,a,b\nAus bus,15.25,48.25\n")
    table = read(paths, x_column="a", y_column="b", species_column="beast")
    assert table.points.x.tolist() == [15.125, 15.5, 15.25] and names(table)[2] == "Aus bus"
    with pytest.raises(InputError, match="no column 'c'"):
        read(paths, x_column="c")


def test_a_file_given_twice_is_read_once(tmp_path):
    assert len(read(files(tmp_path, gbif=DOWNLOAD) * 2)) == 2


def test_metres_beside_degrees_need_their_system(tmp_path):
    paths = files(tmp_path, gbif=DOWNLOAD, field="species,x,y\nAus bus,500000,0\n")
    with pytest.raises(InputError, match=r"field\.csv are not degrees.*--crs"):
        read(paths)
    assert read(paths, crs="EPSG:32633").points.x == pytest.approx([15.125, 15.5, 15])


def test_files_without_a_species_column(tmp_path):
    assert names(read(files(tmp_path, Lynx_lynx=PLACES, Canis_lupus=PLACES))) == ["Lynx_lynx", "Canis_lupus"]
    assert len(set(names(read(files(tmp_path, lynx2019=PLACES, lynx2020=PLACES))))) == 1
    unclear = files(tmp_path, gbif=DOWNLOAD, field=PLACES)
    with pytest.raises(InputError, match=r"no species column in .*field\.csv.*--species"):
        read(unclear)
    assert names(read(unclear, Filters(species=["Mus musculus"]))) == ["Mus musculus"] * 3
    assert len(read(unclear, role=Role.TARGET_GROUP)) == 3


def test_sheets_with_the_same_columns(tmp_path):
    first, sites = {"species": ["Aus bus"], "lon": [1.5], "lat": [2.5]}, {"site": ["a"], "lon": [9], "lat": [9]}
    turned = {"lat": [4.5], "lon": [3.5], "Species": ["Aus bus"]}
    table = read(workbook(tmp_path, a=first, b=turned, c=first | {"notes": ["wet"]}, sites=sites, empty={"lon": []}))
    assert table.points.x.tolist() == [1.5, 3.5, 1.5]
    assert table.cells.line_of(1).endswith("book.xlsx (sheet b)")


def test_wide_sheets(tmp_path):
    sheet = {"lon": [1.5, 2.5], "lat": [5, 6], "Mus musculus": [1, 0], "Pica pica": [1, 1]}
    table = read(workbook(tmp_path, a=sheet, b=sheet | {"lon": [3.5, 4.5], "Pica pica": [0, 0]}))
    assert table.points.x.tolist() == [1.5, 1.5, 2.5, 3.5]
    assert names(table) == ["Mus musculus", "Pica pica", "Pica pica", "Mus musculus"]


def test_sheets_that_are_not_more_records(tmp_path):
    sheet = pd.DataFrame({"species": "Aus bus", "lon": range(20), "lat": 2.5})
    with pytest.raises(InputError, match="'absences' is named as if"):
        read(workbook(tmp_path, presences=sheet[:10], absences=sheet[10:]))
    with pytest.raises(InputError, match="'cleaned' seems to be another version of 'raw'"):
        read(workbook(tmp_path, raw=sheet, cleaned=sheet[:15]))


@pytest.mark.parametrize("key", ["coreid", "coreId"])
def test_an_archive_of_several_files(tmp_path, key):
    meta = f"""<archive><core rowType="Event"><files><location>e1</location><location>e2</location></files>
        <id index="0"/><field index="1" term="decimalLongitude"/><field index="2" term="decimalLatitude"/></core>
        <extension rowType="Occurrence"><files><location>o1</location><location>o2</location></files>
        <{key} index="1"/><field index="2" term="scientificName"/></extension></archive>"""
    members = {"meta.xml": meta, "e1": "1,1.5,5\n", "e2": "2,2.5,6\n", "o1": "1,2,Aus bus\n", "o2": "2,1,Cus dus\n"}
    table = read(save(tmp_path / "a.zip", zipped(members)))
    assert table.points.x.tolist() == [2.5, 1.5] and names(table) == ["Aus bus", "Cus dus"]


def test_files_must_share_their_utm_zone(tmp_path):
    text = "species,easting,northing,zone\nAus bus,500000,5000000,{}\n"
    assert len(read(files(tmp_path, a=text.format(33), b=text.format("33N")), crs="EPSG:32633")) == 2
    with pytest.raises(InputError, match="different UTM zones"):
        read(files(tmp_path, a=text.format(33), b=text.format(34)), crs="EPSG:32633")
