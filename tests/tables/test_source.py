"""Text is decoded as it was saved, or the user is told of --encoding."""

import pytest

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.tables.source import PIECE_BYTES
from maxent_sdm.tables.table import open_table
from tests.support.tables import save, zipped

HEADER = "species,lon,lat\n"
PLAIN_ROWS = "Aus bus,12.5,48.25\n" * (PIECE_BYTES // 8)
WESTERN = ["Cebus ñandú", "São João", "Müller", "Åland Ørsta", "Río Napo – “x”", "65°30'W", "SÃO JOSÉ", "PERÚ"]
OTHER = ["Ёж", "गौरैया", "日本", "涣钒改盖", "É"]


def last_name(tmp_path, content, encoding=None):
    """The last species, and what the user was told."""
    with notices.collected(silent=True) as told:
        table = open_table(save(tmp_path / "t.csv", content), encoding=encoding)
        return table.read(["species"])["species"].texts()[-1], " ".join(notice.text for notice in told)


@pytest.mark.parametrize("name", WESTERN + OTHER)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_without_a_word(tmp_path, name, encoding):
    assert last_name(tmp_path, f"{HEADER}{name},1,2\n".encode(encoding)) == (name, "")


@pytest.mark.parametrize("name", WESTERN)
@pytest.mark.parametrize("before", ["", PLAIN_ROWS], ids=["at the start", "far down"])
def test_windows_text_is_read_with_one_note(tmp_path, name, before):
    read, told = last_name(tmp_path, f"{HEADER}{before}{name},1,2\n".encode("cp1252"))
    assert read == name
    assert told.count("cp1252") == told.count("--encoding") == 1


@pytest.mark.parametrize("shift", range(3))
def test_a_letter_cut_by_the_end_of_a_piece_is_still_utf8(tmp_path, shift):
    text = HEADER + "a" * shift + f"{'日本' * 50},1,2\n" * 2000
    assert last_name(tmp_path, text) == ("日本" * 50, "")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_its_mark_needs_its_name(tmp_path, encoding):
    content = f"{HEADER}Aus bus,1,2\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        last_name(tmp_path, content)
    assert last_name(tmp_path, content, encoding) == ("Aus bus", "")


@pytest.mark.parametrize("pack", [bytes, lambda content: zipped({"t.csv": content})], ids=["plain", "zipped"])
def test_mac_roman_needs_its_name(tmp_path, pack):
    content = pack(f"{HEADER}Cebus ñandú,1,2\n".encode("mac_roman"))
    assert "--encoding" in last_name(tmp_path, content)[1]
    assert last_name(tmp_path, content, "mac-roman") == ("Cebus ñandú", "")


def test_mixed_encodings_get_a_message_that_names_the_option(tmp_path):
    first, last = f"{HEADER}Cebus ñandú,1,2\n".encode(), "Cebus ñandú,1,2\n".encode("cp1252")
    assert "--encoding" in last_name(tmp_path, first + last)[1]
    with pytest.raises(InputError, match=r"t\.csv is read as UTF-8.*--encoding"):
        last_name(tmp_path, first + PLAIN_ROWS.encode() + last)


@pytest.mark.parametrize("odd", ["species,x,y", ",,", " , , ", "# a,b,c", "Total,1,2", "-,-,-", "```"])
def test_rows_that_are_no_records_are_left_out_deep_in_an_even_table(tmp_path, odd):
    path = save(tmp_path / "r.csv", f"species,x,y\n{PLAIN_ROWS}{odd}\n{PLAIN_ROWS}")
    cells = open_table(path).read(["y"])
    assert set(cells["y"].texts()) == {"48.25"} and cells.lines[-1] == len(cells) + 2
