"""No flipped bit loads as other data: the study comes back the same, or is refused by name."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from judgeviz import InputError, read_study, save_study
from judgeviz.cli.main import main
from judgeviz.storage.store import StudyFolder
from judgeviz.storage.trash import Trash
from judgeviz.study.review import Pin
from tests.support.studies import FORMAT_2, contents


@pytest.fixture
def folder(tmp_path):
    """With two judges, probabilities and pins in its snapshot, and more of each in its journal."""
    save_study(read_study(FORMAT_2 / "study"), tmp_path / "study")
    folder = StudyFolder(tmp_path / "study")
    stored = folder.read()
    for run in "34":
        more = replace(stored, decisions=stored.decisions[:9:2].assign(run=run), probabilities={})
        folder.append(replace(more, gold=stored.gold[:2].assign(rater=run)), stored.origins[0])
        folder.change_review(lambda review: review.pinned(Pin(title="New", page="fix", figure={})))
    return folder.path


def flips(path, places):
    whole = path.read_bytes()
    for bit in places:
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        yield bit
    path.write_bytes(whole)


def refusals(study, file, places):
    """How many flips were refused. Each of the others must have changed nothing."""
    expected, refused = contents(read_study(study)), []
    for bit in flips(file, places):
        try:
            assert contents(read_study(study)) == expected, (file.name, bit)
        except InputError as why:
            refused.append(str(why))
    return refused


def some_bits(path, count):
    return random.Random(0).sample(range(8 * path.stat().st_size), count)


def test_any_flipped_bit_in_a_part_or_the_manifest_is_named(folder):
    for path in [folder / "manifest.json", *(folder / "parts").iterdir()]:
        refused = refusals(folder, path, some_bits(path, 12))
        assert [path.name in message for message in refused] == [True] * 12


def test_no_bit_of_the_manifests_head_can_pass_it_off_as_an_earlier_format(folder):
    assert b'"format": 4' in (folder / "manifest.json").read_bytes()[:60]
    assert len(refusals(folder, folder / "manifest.json", range(8 * 60))) == 8 * 60


@pytest.mark.slow
def test_no_flipped_bit_in_the_journal_or_in_a_study_file_loads_as_other_data(folder, tmp_path):
    (journal,) = folder.glob("journal-*")
    # Each page's head and end hold SQLite's own structure, which no entry's checksum covers.
    edges = [
        page + at for page in range(0, 3 * 4096, 4096) for at in (*range(20), *range(4076, 4096))
    ]
    places = [8 * at + at % 8 for at in (*edges, *range(20, 120))] + some_bits(journal, 150)
    assert len(refusals(folder, journal, places)) > 100

    save_study(read_study(folder), file := tmp_path / "one.judgeviz")
    index = range(8 * file.stat().st_size - 1, 8 * file.stat().st_size - 6000, -61)
    assert len(refusals(file, file, [*some_bits(file, 80), *index])) > 80


def test_a_part_of_an_earlier_format_is_checked_too(tmp_path):
    old = shutil.copytree(FORMAT_2 / "study", tmp_path / "old")
    for path in (old / "parts").iterdir():
        assert len(refusals(old, path, some_bits(path, 5))) == 5


@pytest.mark.parametrize("cut", [0, 0.5, None])
def test_whatever_is_cut_short_or_missing_is_named_and_the_rest_opens(folder, tmp_path, cut):
    whole = read_study(folder)
    for path in [
        folder / "manifest.json",
        *folder.glob("journal-*"),
        *(folder / "parts").iterdir(),
    ]:
        content = path.read_bytes()
        path.unlink() if cut is None else path.write_bytes(content[: int(cut * len(content))])
        with pytest.raises(InputError, match=f"{path.name}.*--salvage"):
            read_study(folder)
        rest = read_study(folder, salvage=True)
        assert path.name in rest.warnings[0]
        for table in ("decisions", "gold"):
            kept, all_of_it = (set(map(str, contents(study)[table])) for study in (rest, whole))
            assert kept <= all_of_it
            assert kept == all_of_it or path.name.startswith((table, "journal"))
        assert len(rest.decisions) >= 48
        path.write_bytes(content)


def test_the_command_line_refuses_damage_and_opens_the_rest_on_request(folder, capsys):
    part = next((folder / "parts").glob("gold-*"))
    part.write_bytes(part.read_bytes()[:100])
    with pytest.raises(SystemExit, match="2"):
        main(["audit", str(folder)])
    assert part.name in capsys.readouterr().err
    with pytest.raises(SystemExit, match="0"):
        main(["audit", str(folder), "--salvage", "--json"])
    assert part.name in json.loads(capsys.readouterr().out)["warnings"][0]


def test_saving_the_rest_keeps_the_damaged_study_in_the_trash(folder):
    part = next((folder / "parts").glob("gold-*"))
    part.write_bytes(b"torn")
    with pytest.warns(UserWarning, match="is now at"):
        save_study(read_study(folder, salvage=True), folder)
    (trashed,) = Trash(folder.parent).entries()
    assert (trashed.path / "parts" / part.name).read_bytes() == b"torn"
    assert read_study(folder).notices[0].code == "damaged"


def test_a_folder_zipped_by_hand_has_its_journal_and_a_file_unzipped_takes_writes(folder, tmp_path):
    zipped = Path(shutil.make_archive(tmp_path / "by-hand", "zip", folder))
    expected = contents(read_study(folder))
    assert contents(read_study(zipped.rename(zipped.with_suffix(".judgeviz")))) == expected

    save_study(read_study(folder), tmp_path / "one.judgeviz")
    shutil.unpack_archive(tmp_path / "one.judgeviz", tmp_path / "unzipped", "zip")
    StudyFolder(tmp_path / "unzipped").change_review(lambda review: review)
    assert contents(read_study(tmp_path / "unzipped")) == expected
