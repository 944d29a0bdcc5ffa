import pytest

from maxent_sdm.atomic import HalfReplaced, check_output_file, publish, replacing, staging
from maxent_sdm.errors import InputError
from tests.support.faults import held_open, visible


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (tmp_path / "a.csv").write_text("earlier")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "a.csv") as partial:
        partial.write_text("half")
        raise ZeroDivisionError
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.csv": "earlier"}


def test_only_published_files_leave_the_staging_folder(tmp_path):
    with staging(tmp_path) as staged:
        (staged / "plots").mkdir()
        (staged / "plots/whole.png").write_text("whole")
        (staged / "half.csv").write_text("half")
        publish(staged, ["plots/whole.png"], tmp_path)
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")) == ["plots", "plots/whole.png"]


def test_an_earlier_result_needs_overwrite_and_an_input_is_never_replaced(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("earlier")
    check_output_file(path, overwrite=True)
    with pytest.raises(InputError, match=r"already exists\. Add redoifexists"):
        check_output_file(path, overwrite=False, advice="Add redoifexists.")
    with pytest.raises(InputError, match="is an input"):
        check_output_file(path, overwrite=True, inputs=[tmp_path / ".." / tmp_path.name / "a.csv"])


def test_new_files_are_kept_when_one_is_opened_in_the_middle_of_the_move(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("old")
    with held_open(tmp_path / "a", spared=1), pytest.raises(HalfReplaced) as raised, staging(tmp_path) as staged:
        for name in "ab":
            (staged / name).write_text("new")
        publish(staged, "ab", tmp_path)
    assert str(staged) in str(raised.value)
    assert visible(tmp_path) == {"a": b"old"} and visible(staged) == {"a": b"new", "b": b"new"}
