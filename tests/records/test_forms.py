"""Each form of an occurrence table gives the clean records, or a message that names the cause."""

import bz2
import gzip
import lzma

import openpyxl
import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.tables import limits
from maxent_sdm.tables.table import open_table
from tests.support.tables import kept_records, prepared, save, statuses, zipped

CLEAN = [("Cebus ñandú", -65.5, -10.25), ("Cebus ñandú", -60.125, 2.75), ("Aus bus", 12.0, 48.5)]
ROWS = [f"{name},{x},{y}\n" for name, x, y in CLEAN]
BODY = "".join(ROWS)
TEXT = "species,lon,lat\n" + BODY
CONTINENTAL = TEXT.replace(",", ";").replace(".", ",")


def with_notes(*notes, delimiter=",", place=3):
    rows = [["species", "lon", "lat"], *([name, str(x), str(y)] for name, x, y in CLEAN)]
    cells = zip(rows, ["notes", *notes], strict=True)
    return "".join(delimiter.join([*row[:place], note, *row[place:]]) + "\n" for row, note in cells)


def with_coordinates(*pairs):
    return "species;lon;lat\n" + "".join(f"{row[0]};{x};{y}\n" for row, (x, y) in zip(CLEAN, pairs, strict=True))


ORDINARY = {
    "tabs": TEXT.replace(",", "\t"),
    "pipes": TEXT.replace(",", "|"),
    "decimal commas": CONTINENTAL,
    "sep line": "sep=;\n" + CONTINENTAL,
    "old Mac lines": TEXT.replace("\n", "\r"),
    "doubled returns": TEXT.replace("\n", "\r\r\n"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "Windows-1252": TEXT.encode("cp1252"),
    "decomposed accents": TEXT.replace("ñ", "n\u0303", 1),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode(), 1),
    "xz": lzma.compress(TEXT.encode()),
    "zip from a Mac": zipped({"a/r.csv": TEXT, "__MACOSX/a/._r.csv": "\0\5", "a/README.txt": "Records, 2019"}),
    "titles": "Sloths, 2019, by us\n\nSpecies:,several,\n,,\n" + TEXT,
    "title with decimal commas": "Sloths, 2019, by us\n" + CONTINENTAL,
    "many comments": "# species, lon and lat\n" * 100 + TEXT + "# the end\n",
    "sites with a number sign": with_notes("#1", "# 2", "#N/A", place=0) + "# checked, twice, by, us\n",
    "a data dictionary": "lon,degrees east\nlat,degrees north\n\n" + TEXT,
    "blank rows": "\n\nspecies,lon,lat\n\n" + ',,\n \n"","",""\n'.join(ROWS) + ",,\n\n",
    "trailing separators": TEXT.replace("\n", ",,\n"),
    "trailing separators on the rows only": "species,lon,lat\n" + BODY.replace("\n", ",\n"),
    "empty first column": "".join("," + line for line in TEXT.splitlines(True)),
    "write.csv": '"","species","lon","lat"\n' + "".join(f'"{n}",{row}' for n, row in enumerate(ROWS, 1)),
    "write.table": '"species" "lon" "lat"\n' + "".join(f'"{n}" "{s}" {x} {y}\n' for n, (s, x, y) in enumerate(CLEAN)),
    "write.table with tabs": ("species,lon,lat\n" + "".join(f"{n},{r}" for n, r in enumerate(ROWS))).replace(",", "\t"),
    "R's X column": "X,species,x,y\n" + "".join(f"{n},{row}" for n, row in enumerate(ROWS, 1)),
    "padding": TEXT.replace(",", " , "),
    "files joined": ("\ufeffspecies,lon,lat\n".join(["", *ROWS])),
    "total row": TEXT + "Total,-113.625,41\n",
    "ragged": "species,lon,lat,notes\n" + ROWS[0] + ROWS[1].replace("\n", ",seen\n") + ROWS[2],
    "line breaks in a cell": with_notes('"one,\ntwo, three, four, five"', '"say ""hi"""', "", place=1),
    "an unclosed quote": with_notes('"Finca', "b", "c"),
    "two stray quotes that pair up": with_notes('"Finca', "b", 'fur of 5"'),
    "stray quotes before the coordinates": with_notes('"Finca', 'fur of 5"', "c", place=1),
    "stray quotes with tabs": with_notes('"Finca', '"Rio', 'Mirador"', delimiter="\t", place=0),
    "backslashed quotes": with_notes(r'"a \"b\", c"', r'"C:\"', "c", place=1),
    "a very long cell": with_notes("x" * 200_000, "b", "c"),
    "Unicode minus": TEXT.replace("-", "−"),
    "hemispheres": with_coordinates(("65.5°W", "10.25 S"), ("W60,125", "n 2.75"), ("12 East", "48.5º N")),
    "degrees, minutes, seconds": with_coordinates(
        ("65°30'00\"W", "10°15′0″S"), ("-60:07:30", "2d45m0s"), ("12 0 0 E", "48° 30.0' N")
    ),
    "spellings": TEXT.replace("Cebus ñandú", " CEBUS__ñandú\u00a0", 1),
}


@pytest.mark.parametrize("form", ORDINARY)
def test_an_ordinary_table_gives_the_clean_records(tmp_path, form):
    study, _ = prepared(save(tmp_path / "r.csv", ORDINARY[form]))
    assert kept_records(study) == CLEAN
    assert len(study.records) == 3


@pytest.mark.parametrize(
    "header",
    [
        "Species,Long,Lat",
        " SPECIES , Longitude , Latitude ",
        "scientificName,decimalLongitude,decimalLatitude",
        "taxon,x,y",
        "species,dd long,dd lat",
        "Scientific name,Longitude (°E),Latitude (°N)",
        "sp,POINT_X,POINT_Y",
        "species,lon_wgs84,lat_wgs84",
        "especie,Longitud,Latitud",
        "species,Easting (m),Northing (m)",
    ],
)
def test_columns_are_found_by_name(tmp_path, header):
    assert kept_records(prepared(save(tmp_path / "r.csv", f"{header}\n{BODY}"))[0]) == CLEAN


def test_options_name_the_columns(tmp_path):
    path = save(
        tmp_path / "r.csv",
        "Our records, by us, in the field, May, wet season\nwho,right,up,lon,lat\n" + BODY.replace("\n", ",1,1\n"),
    )
    assert kept_records(prepared(path, x_column="Right", y_column="up", species_column="who")[0]) == CLEAN
    with pytest.raises(InputError, match=r"no column 'left'.*--x-column.*right"):
        prepared(path, x_column="left")


def test_columns_can_be_read_by_position(tmp_path):
    cells = open_table(save(tmp_path / "r.csv", "a,b,c\n" + BODY)).read([0, 2])
    assert (cells[0].texts()[2], cells[2].numbers().tolist()) == ("Aus bus", [-10.25, 2.75, 48.5])


def test_a_workbook_is_read_from_the_sheet_with_the_sites(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these records", 2019])
    sheet = book.create_sheet("records")
    for row in [["Sloths"], [], [None, "species", "lon", "lat"], [], *([None, *row] for row in CLEAN[:2])]:
        sheet.append(row)
    sheet.append([None, "Aus bus", "12", "48,5"])
    sheet.append([None, "Aus bus", "near Manaus", 3])
    book.save(tmp_path / "r.xlsx")
    study, told = prepared(tmp_path / "r.xlsx")
    assert kept_records(study) == CLEAN
    assert "(sheet records)" in told and "row 8: 'near Manaus'" in told


def test_a_footnote_is_not_a_species(tmp_path):
    study, _ = prepared(save(tmp_path / "r.csv", TEXT + "Rare one,,\nSource: our own survey\n"))
    assert [each.name for each in study.species] == ["Aus bus", "Cebus ñandú", "Rare one"]
    assert statuses(study)[3:] == ["no-coordinates", "no-species"]


def test_another_alphabet_is_read_when_named(tmp_path):
    names = ["Белка обыкновенная", "Медведь бурый", "Лисица обыкновенная", "Заяц беляк"]
    text = "species,lon,lat\n" + "".join(f"{name},30,50\n" for name in names)
    path = save(tmp_path / "r.csv", text.encode("cp1251"))
    assert [each.name for each in prepared(path, encoding="cp1251")[0].species] == sorted(names)
    assert "--encoding" in prepared(path)[1]


REFUSED = {
    "is empty": " \n,,\n",
    "header but no rows": "species,lon,lat\n",
    "has no header": BODY,
    "no column named like latitudes.*species, lon and up.*--y-column": TEXT.replace("lat", "up"),
    "'lon' and 'longitude' could each.*--x-column": "species,lon,lat,longitude\n" + BODY.replace("\n", ",1\n"),
    "could each hold the species. Rename": "species,lon,lat,species\n" + BODY.replace("\n", ",a\n"),
    "line 2: the row has 5 cells.*decimal comma": TEXT.replace(".", ","),
    "line 3: the row has 5 cells.*quotation mark opens": with_notes("a", '"near, north', "c", place=1),
    "line 5: 'lat'.*second table": TEXT + "species,lat,lon\nAus bus,48,12\n",
    "line 2: '10°S'.*swapped": with_coordinates(("10°S", "65°W"), (1, 1), (2, 2)),
    "west .* or east": with_coordinates(("65°O", "10°S"), (1, 1), (2, 2)),
    "'a' in the column 'lon' is not a coordinate": with_coordinates(("a", 1), ("b", 1), (2, 2)),
    "damaged or incomplete": gzip.compress(TEXT.encode())[:-12],
    r"damaged or incomplete \(File is not a zip": zipped({"r.csv": TEXT})[:-30],
    "not clear which.*a.csv and b.csv": zipped({"a.csv": TEXT, "b.csv": TEXT}),
    "empty archive": zipped({}),
    "not a workbook": zipped({"xl/workbook.xml": "<"}),
    "a raster": b"II*\0" + bytes(50),
    "web page": "<!DOCTYPE html><html>Not found</html>",
    "not a text table": bytes(range(1, 256)),
    "UTF-16 text but is damaged": TEXT.encode("utf-16")[:-1],
    "packed more than 3 times": gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"x")))),
    "longer than the limit": "species,lon,lat\n" + "x" * (limits.LINE_BYTES + 10),
    "1,000 letters for a name": TEXT.replace("Aus", "A" * 1000),
    "20,001 columns": ",".join(["a"] * (limits.COLUMNS + 1)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, message):
    with pytest.raises(InputError, match=f"r.csv.*{message}"):
        prepared(save(tmp_path / "r.csv", REFUSED[message]))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"r.csv": content})])
def test_a_file_that_unpacks_out_of_all_proportion_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "RATIO_FROM_BYTES", 10**5)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        prepared(save(tmp_path / "r.csv", pack(TEXT.encode() + b"a,1,1\n" * 10**6)))


def test_too_many_rows_or_cells_are_refused(tmp_path, monkeypatch):
    sheet = {"xl/workbook.xml": "", "xl/worksheets/sheet1.xml": '<c r="XFD1048576"><v>1</v></c>' * 20}
    with pytest.raises(InputError, match="limit for a workbook"):
        prepared(save(tmp_path / "r.xlsx", zipped(sheet)))
    monkeypatch.setattr(limits, "ROWS", 2)
    with pytest.raises(InputError, match="more rows than the limit"):
        prepared(save(tmp_path / "r.csv", TEXT))


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nothing\.csv does not exist"):
        prepared(tmp_path / "nothing.csv")
    with pytest.raises(InputError, match="is a folder"):
        prepared(tmp_path)
