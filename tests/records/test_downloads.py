"""Simulated downloads in the shape that each source gives them."""

import gzip
import io
import tarfile

import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import kept_records, prepared, save, statuses, zipped

SLOTH = "Bradypus variegatus"
CLEAN = [(SLOTH, -65.5, -10.25), (SLOTH, -60.125, 2.75)]
DWC = "http://rs.tdwg.org/dwc/terms/"


def tabs(*rows):
    return "".join(row.replace("|", "\t") + "\n" for row in rows)


GBIF = tabs(
    "gbifID|species|scientificName|locality|stateProvince|occurrenceStatus|individualCount|decimalLatitude|"
    "decimalLongitude|coordinateUncertaintyInMeters|eventDate|year",
    f'1|{SLOTH}|{SLOTH} Schinz, 1825|"Finca|Pará"|PRESENT||-10.25|-65.5|30.0|2001-02-03|2001',
    f'2|{SLOTH}|{SLOTH} Schinz, 1825|"Río|Acre|PRESENT|2|2.75|-60.125||2010-01-01/2011-01-01|',
    '3||Bradypus Linnaeus, 1758|5"|Acre|PRESENT||1|-61|10.0|2001|2001',
    f"4|{SLOTH}|{SLOTH}|||ABSENT|0|1|-62|10.0|2001|2001",
)


def descriptor(kind, file, terms, dialect, role="core", more=""):
    fields = "".join(f'<field index="{index}" term="{DWC}{term}"/>' for index, term in enumerate(terms) if term)
    key = '<id index="0"/>' if role == "core" else '<coreid index="0"/>'
    files = f"<files><location>{file}</location></files>"
    return f'<{role} rowType="{DWC}{kind}" {dialect}>{files}{key}{fields}{more}</{role}>'


def meta(*parts):
    return f'<?xml version="1.0"?><archive xmlns="http://rs.tdwg.org/dwc/text/">{"".join(parts)}</archive>'


TABBED = r'fieldsTerminatedBy="\t" fieldsEnclosedBy="" ignoreHeaderLines="1"'
GBIF_ARCHIVE = {
    "meta.xml": meta(
        descriptor("Occurrence", "occurrence.txt", [*GBIF.split("\n")[0].split("\t"), "issue", "level"], TABBED),
        descriptor("Occurrence", "verbatim.txt", ["gbifID", "decimalLatitude"], TABBED, "extension"),
    ),
    "verbatim.txt": tabs("gbifID|species|decimalLatitude|decimalLongitude", "1|wrong|1|1"),
    "occurrence.txt": GBIF.replace("year\n", "year\tissue\tlevel\n"),
    "citations.txt": "When using this dataset please cite it.",
    "dataset/1.xml": "<eml/>",
}


@pytest.mark.parametrize(
    "content", [GBIF, zipped({"0001-2403.csv": GBIF}), zipped(GBIF_ARCHIVE)], ids=["csv", "zip", "archive"]
)
def test_gbif(tmp_path, content):
    path = save(tmp_path / "download", content)
    study, _ = prepared(path)
    assert kept_records(study) == CLEAN
    assert statuses(study) == ["kept", "kept", "no-species", "absence"]
    assert statuses(prepared(path, max_uncertainty=20)[0])[:2] == ["too-uncertain", "kept"]
    assert statuses(prepared(path, years="2005-")[0])[:2] == ["outside-years", "kept"]
    assert statuses(prepared(path, years="-2010")[0])[:2] == ["kept", "outside-years"]


def test_an_unpacked_archive(tmp_path):
    for name in ("meta.xml", "occurrence.txt", "verbatim.txt"):
        save(tmp_path / name, GBIF_ARCHIVE[name])
    study, _ = prepared(tmp_path)
    assert kept_records(study) == CLEAN
    assert tmp_path / "occurrence.txt" in study.input_files


def test_meta_xml_gives_the_dialect_the_names_and_defaults(tmp_path):
    dialect = """fieldsTerminatedBy=";" fieldsEnclosedBy='"' ignoreHeaderLines="0" encoding="ISO-8859-2\""""
    default = f'<field term="{DWC}occurrenceStatus" default="present"/>'
    terms = ["", "decimalLatitude", "decimalLongitude", "scientificName"]
    files = {
        "d/meta.xml": meta(descriptor("Occurrence", "data.csv", terms, dialect, more=default)),
        "d/data.csv": '1;-10.25;-65.5;"Žubr; ř"\n'.encode("iso-8859-2"),
    }
    study, _ = prepared(save(tmp_path / "a.zip", zipped(files)))
    assert kept_records(study) == [("Žubr; ř", -65.5, -10.25)]
    assert study.tables[0].columns["presence"] == "occurrenceStatus"


def test_occurrences_take_their_place_from_their_event(tmp_path):
    files = {
        "meta.xml": meta(
            descriptor("Event", "event.txt", ["eventID", "decimalLongitude", "decimalLatitude"], TABBED),
            descriptor("Occurrence", "occurrence.txt", ["", "scientificName"], TABBED, "extension"),
        ),
        "event.txt": tabs("id|lon|lat", "b|-60.125|2.75", "c|1|1", "a|-65.5|-10.25"),
        "occurrence.txt": tabs("id|name", f"a|{SLOTH}", f"b|{SLOTH}", f"unknown|{SLOTH}"),
    }
    study, _ = prepared(save(tmp_path / "a.zip", zipped(files)))
    assert (kept_records(study), statuses(study)[2]) == (CLEAN, "no-coordinates")


@pytest.mark.parametrize(
    "text, message",
    [
        ("<archive>", "cannot be understood"),
        (meta(), "names no core file"),
        (meta(descriptor("Occurrence", "../gone.txt", [], TABBED)), "not in the archive"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><archive/>', "has entities"),
    ],
)
def test_a_bad_meta_xml_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        prepared(save(tmp_path / "a.zip", zipped({"meta.xml": text, "occurrence.txt": GBIF})))


def test_inaturalist(tmp_path):
    text = (
        "id,observed_on,description,latitude,longitude,positional_accuracy,private_latitude,private_longitude,"
        "coordinates_obscured,species_guess,scientific_name,common_name\n"
        f'1,2020-01-02,"Up a tree,\r\n\r\n""asleep"", 3, 4",-10.31,-65.42,8,-10.25,-65.5,true,perezoso,{SLOTH},Sloth\n'
        f"2,2015-01-02,,2.75,-60.125,5000,,,false,monkey,{SLOTH},Sloth\n"
    )
    path = save(tmp_path / "o.csv.zip", zipped({"observations-1.csv": text, "README.txt": "Exported at\nid: Unique"}))
    study, told = prepared(path)
    assert kept_records(study) == CLEAN
    assert "private" in told and not study.records.flagged("obscured").any()
    for option in ({"years": "2020"}, {"max_uncertainty": 100}):
        study, told = prepared(path, **option)
        assert kept_records(study) == CLEAN[:1]
        assert "(line 5)" in told


def test_inaturalists_open_data_numbers_its_species(tmp_path):
    text = tabs("observation_uuid|latitude|longitude|taxon_id", "a|-10.25|-65.5|47219", "b|2.75|-60.125|12727")
    study, _ = prepared(save(tmp_path / "observations.csv", text))
    assert [name for name, _, _ in kept_records(study)] == ["47219", "12727"]
    study, _ = prepared(save(tmp_path / "sloth.csv", "lon,lat,taxon_id\n-60,1,47219\n"))
    assert kept_records(study) == [("sloth", -60, 1)]


def test_the_red_list_states_its_datum(tmp_path):
    text = tabs("sci_name|dec_long|dec_lat|spatialref", f"{SLOTH}|3.5|48.5|WGS84", f"{SLOTH}|3.5|48.5|ED50")
    (_, unmoved, _), (_, moved, _) = kept_records(prepared(save(tmp_path / "points.txt", text))[0])
    assert unmoved == 3.5 and 3.498 < moved < 3.4995


EBIRD = tabs(
    "GLOBAL UNIQUE IDENTIFIER|LAST EDITED DATE|COMMON NAME|SCIENTIFIC NAME|SUBSPECIES SCIENTIFIC NAME|"
    "OBSERVATION COUNT|LOCALITY|LATITUDE|LONGITUDE|OBSERVATION DATE|SPECIES COMMENTS|",
    f'URN:1|2024-01-01 10:00:00.0|Sloth|{SLOTH}||X|"The Pond|-10.25|-65.5|2019-05-01|5"|',
    f"URN:2|2024-01-01 10:00:00.0|Sloth|{SLOTH}||3|Hill|2.75|-60.125|2021-05-01||",
)
EBIRD_EXTRAS = {
    "ebd_BR_relMar-2024_sampling.txt": tabs("LATITUDE|LONGITUDE", "1|1"),
    "BCRCodes.txt": tabs("BCR CODE|BCR NAME", "1|Aleutian"),
    "terms_of_use.txt": "Terms",
    "eBird_Basic_Dataset_Metadata.pdf": "%PDF-1.5",
}


def ebird_tar():
    content = io.BytesIO()
    files = {name: text.encode() for name, text in EBIRD_EXTRAS.items()}
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in (files | {"ebd_relMar-2024.txt.gz": gzip.compress(EBIRD.encode())}).items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return content.getvalue()


@pytest.mark.parametrize(
    "content", [EBIRD, zipped(EBIRD_EXTRAS | {"ebd_BR_relMar-2024.txt": EBIRD}), ebird_tar()], ids=["txt", "zip", "tar"]
)
def test_ebird(tmp_path, content):
    path = save(tmp_path / "ebd", content)
    assert kept_records(prepared(path)[0]) == CLEAN
    assert kept_records(prepared(path, years="2010-2020")[0]) == CLEAN[:1]
    with pytest.raises(InputError, match="--max-uncertainty needs"):
        prepared(path, max_uncertainty=10)


def test_inaturalist_with_its_taxon_columns_and_public_accuracy(tmp_path):
    text = (
        "latitude,longitude,positional_accuracy,public_positional_accuracy,scientific_name,taxon_species_name\n"
        f"-10.25,-65.5,8,8,{SLOTH},{SLOTH}\n2.75,-60.125,,,{SLOTH},{SLOTH}\n"
        f"1,-61,8,28000,{SLOTH},{SLOTH}\n2,-62,,28000,{SLOTH},{SLOTH}\n3,-63,500,,{SLOTH},{SLOTH}\n"
    )
    study, _ = prepared(save(tmp_path / "o.csv", text), max_uncertainty=100)
    assert kept_records(study) == CLEAN
    assert study.tables[0].columns["species"] == "scientific_name"


def test_my_ebird_data_ends_its_rows_early_without_a_warning(tmp_path):
    text = (
        "Submission ID,Common Name,Scientific Name,Count,Latitude,Longitude,Date,Breeding Code,Comments\n"
        f'S1,Sloth,{SLOTH},X,-10.25,-65.5,11-21-2015\nS2,Sloth,{SLOTH},2,2.75,-60.125,11-21-2015,,"a, b"\n'
    )
    study, told = prepared(save(tmp_path / "MyEBirdData.csv", text), years="2015")
    assert (kept_records(study), told) == (CLEAN, "")


@pytest.mark.parametrize("first", ["LAST EDITED DATE", "modified"])
def test_stray_quotes_of_neighbouring_rows_in_unquoted_downloads(tmp_path, first):
    rows = [f'a|5 mi N"|{row / 4}|-60.5|{SLOTH}|' + ('"tame' if row % 7 == 3 else "") for row in range(60)]
    text = tabs(f"{first}|locality|decimallatitude|decimallongitude|scientificname|remarks", *rows)
    study, _ = prepared(save(tmp_path / "o.txt", text))
    assert kept_records(study) == [(SLOTH, -60.5, row / 4) for row in range(60)]


def test_a_blank_status_is_an_absence_if_the_count_or_the_flag_says_so(tmp_path):
    rows = ["present|0|false", "||false", "|3|", "|0|", "||true", "absent|2|false"]
    header = "species|decimalLongitude|decimalLatitude|occurrenceStatus|individualCount|absence"
    text = tabs(header, *(f"{SLOTH}|-60|{at}|{row}" for at, row in enumerate(rows, 1)))
    study, told = prepared(save(tmp_path / "obis.txt", text))
    assert statuses(study) == ["kept"] * 3 + ["absence"] * 3
    assert "where that is blank in 'individualCount' or 'absence'" in told


@pytest.mark.parametrize(
    "header",
    [
        "name,longitude,latitude,date,uncertainty,prov",
        "species,lon,lat,earliestDateCollected,coordUncertaintyM,downloadDate",
        "sciName,lng,lat,obsDt,uncertainty,comName",
        "Scientific name,Longitude (WGS84),Latitude (WGS84),Start date,Coordinate uncertainty (m),Genus",
        "Scientific Name,Longitude - processed,Latitude - processed,Event Date - parsed,"
        "Coordinate Uncertainty in Metres - parsed,Latitude - original",
    ],
    ids=["spocc", "dismo", "ebird-api", "nbn", "ala"],
)
def test_the_column_names_of_other_sources(tmp_path, header):
    rows = ["-65.5,-10.25,2001-02-03,5", "-60.125,2.75,2002-02-03,5", "-61,1,1980-01-01,5", "-62,1,2001-01-01,900"]
    text = header + "".join(f"\n{SLOTH},{row},gbif" for row in rows)
    assert kept_records(prepared(save(tmp_path / "o.csv", text), years="2000-", max_uncertainty=10)[0]) == CLEAN


@pytest.mark.parametrize(
    "names, chosen, merged",
    [
        (["Solanum acaule", "Solanum acaule Bitter"], (), True),
        (["Puma concolor (Linnaeus, 1771)", "Puma concolor L."], (), True),
        (["Solanum acaule", "Solanum acaule Bitter", SLOTH], ("solanum acaule",), True),
        (["Solanum acaule", "Solanum acaule Bitter", SLOTH], (SLOTH,), True),
        (["Solanum acaule", "Solanum acaule Bitter subsp. punae", "Solanum acaule punae"], (), True),
        (["Puma concolor North", "Puma concolor South", "Carex sp. A", "Carex sp. B"], (), False),
    ],
)
def test_merging_the_names_of_one_species_is_told(tmp_path, names, chosen, merged):
    text = tabs("species|lon|lat", *(f"{name}|-60|1" for name in names))
    _, told = prepared(save(tmp_path / "o.txt", text), species=chosen)
    assert ("--no-merge-names" in told) == merged


def test_a_name_beside_a_province_is_not_the_species(tmp_path):
    study, _ = prepared(save(tmp_path / "sloth.csv", "name,prov,lon,lat\nHill,Acre,-60,1\n"))
    assert kept_records(study) == [("sloth", -60, 1)]


def test_events_take_their_place_from_their_ancestors(tmp_path):
    terms = ["", "eventID", "parentEventID", "decimalLongitude", "decimalLatitude"]
    events = ["1|tow|station||", "2|station|cruise|-65.5|-10.25", "3|cruise||1|1", "4|net|tow||", "5|jar|net||"]
    events += ["6|dive|cruise|-60.125|2.75", "7|loop|loop||", "8||||"]
    files = {
        "meta.xml": meta(
            descriptor("Event", "event.txt", terms, TABBED),
            descriptor("Occurrence", "occurrence.txt", ["", "scientificName"], TABBED, "extension"),
        ),
        "event.txt": tabs("id|event|parent|lon|lat", *events),
        "occurrence.txt": tabs("id|name", *(f"{key}|{SLOTH}" for key in "5678")),
    }
    study, _ = prepared(save(tmp_path / "a.zip", zipped(files)))
    assert (kept_records(study), statuses(study)[2:]) == (CLEAN, ["no-coordinates"] * 2)


def test_an_idigbio_archive_is_read_from_its_corrected_records(tmp_path):
    def extension(file, *terms):
        fields = "".join(f'<field index="{index}" term="{term}"/>' for index, term in enumerate(terms, 1))
        return (
            f'<extension rowType="http://rs.tdwg.org/dwc/terms/Occurrence" ignoreHeaderLines="1">'
            f'<files><location>{file}</location></files><coreid index="0"/>{fields}</extension>'
        )

    standard, own = "http://rs.tdwg.org/dwc/terms/", "http://portal.idigbio.org/terms/"
    terms = (standard + "scientificName", own + "geoPoint", standard + "eventDate", own + "eventDate")
    files = {
        "meta.xml": f"<archive>{extension('occurrence.csv', *terms)}{extension('occurrence_raw.csv')}</archive>",
        "occurrence.csv": "coreid,dwc:scientificName,idigbio:geoPoint,dwc:eventDate,idigbio:eventDate\n"
        '1,mus fictus,"{""lat"": 5.5, ""lon"": -75.25}",2001-02-03,2001-02-03T00:00:00\n',
        "occurrence_raw.csv": "coreid,dwc:decimalLatitude,dwc:decimalLongitude\n1,5.5,75.25\n",
    }
    study, _ = prepared(save(tmp_path / "d.zip", zipped(files)), years="2000-")
    assert kept_records(study) == [("mus fictus", -75.25, 5.5)]


def test_ebird_records_that_are_not_vetted_are_passed_over(tmp_path):
    header = "SCIENTIFIC NAME\tLATITUDE\tLONGITUDE\n"
    files = {f"ebd_CO_relMay-2024{end}.txt": f"{header}Avis ficta\t{len(end) + 1}\t-75\n" for end in ("_unvetted", "")}
    assert kept_records(prepared(save(tmp_path / "e.zip", zipped(files)))[0]) == [("Avis ficta", -75, 1)]
