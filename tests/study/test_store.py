import io
import json
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

from judgeviz import InputError, audit, limits, read_study, save_study
from judgeviz.resources import BUNDLED_STUDY
from judgeviz.study import store
from judgeviz.study.combine import combine_studies
from judgeviz.study.experiments import plain_conditions
from judgeviz.study.parts import encode
from judgeviz.study.workspace import Workspace

SCORES = """item,judge,criterion,top_p,score,answer,gold_1,gold_2,group,text,logprob_1,logprob_2
007,null,tone,0.9,1,one,1,2,g,caf\u00e9,-0.1,-3
7,null,tone,0.9,error,no idea,2,,g,,,
7,NA,tone,,2,,2,,g,,-2,-0.2
"""


@pytest.mark.parametrize("name", ["folder", "one.judgeviz"])
def test_a_study_comes_back_whole(read, tmp_path, name):
    study = read(SCORES)
    save_study(study, tmp_path / name)

    back = read_study(tmp_path / name)

    for table in ("items", "decisions", "gold"):
        pd.testing.assert_frame_equal(getattr(back, table), getattr(study, table))
    assert back.conditions == study.conditions
    assert audit(back).to_dict() == audit(study).to_dict()


def test_the_bundled_study_is_whole_and_small():
    study = read_study(BUNDLED_STUDY)
    plain = plain_conditions(study.conditions)
    assert (len(study.items), len(plain)) == (200, 48)
    assert {len(study.decisions_of(condition)) for condition in plain} == {600}
    assert study.gold_source == "model-labelled"
    assert all(len(study.probabilities_of(c).items) == 200 for c in plain)
    assert sum(path.stat().st_size for path in BUNDLED_STUDY.rglob("*")) < 5_000_000


def test_a_write_that_fails_leaves_the_study_as_it_was(read, tmp_path, monkeypatch):
    save_study(read("score\n1\n2\n"), tmp_path / "study")
    written = []

    def full_after_one_file(descriptor):
        if written:
            raise OSError(28, "No space left on device")
        written.append(descriptor)

    monkeypatch.setattr(store.os, "fsync", full_after_one_file)
    with pytest.raises(OSError, match="No space"):
        save_study(read(SCORES), tmp_path / "study")

    assert read_study(tmp_path / "study").decisions["score"].tolist() == [1, 2]


def test_one_changed_score_among_many_changes_the_manifest_that_caches_go_by(read):
    rows = ["3", "4"] * 30_000
    first, second = (encode(read("\n".join(["score", *rows, last])))[0] for last in "34")
    assert first != second


def test_a_folder_of_other_files_is_not_written_over(read, tmp_path):
    with pytest.raises(InputError, match="exists and is not a study"):
        save_study(read(SCORES), tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "Upgrade judgeviz"),
        ({"parts": {"items": ["../scores.csv"]}}, "damaged"),
        ({"parts": {"items": ["parts/items-00.parquet"]}}, "damaged"),
        ({"conditions": {}}, "no condition"),
        ({"gold_scales": {}}, "no scale"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(read, tmp_path, change, cause):
    save_study(read(SCORES), tmp_path / "study")
    manifest = tmp_path / "study" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        read_study(tmp_path / "study")


def test_a_study_file_is_refused_by_its_unpacked_size(file, monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", " " * 50_000)
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    with pytest.raises(InputError, match=r"unpacked.*over the limit"):
        read_study(file(packed.getvalue(), "big.judgeviz"))


@pytest.mark.parametrize(("mark", "offset"), [(b"PK\1\2", 8), (b"PK\1\2", 10), (b"PK\3\4", 29)])
def test_a_study_file_with_a_damaged_zip_header_is_refused(read, mark, offset):
    packed = bytearray(store.pack_study(read(SCORES)))
    packed[packed.index(mark) + offset] ^= 0x41
    with pytest.raises(InputError, match="is damaged"):
        store.unpack_study(bytes(packed), "s.judgeviz")


def test_a_study_that_is_not_there_is_not_called_something_else(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_study(tmp_path / "absent.judgeviz")


def test_the_workspace_keeps_any_name_inside_itself(read, tmp_path):
    workspace, study = Workspace(tmp_path / "ws"), read(SCORES)
    names = ["../a", "../a", "CON", "\u6a21\u578b"]

    keys = [workspace.save(replace(study, name=name)) for name in names]

    assert workspace.names() == dict(zip(keys, names, strict=True))
    assert sorted(keys) == ["a", "a-2", "con-study", "study"]
    workspace.delete("a")
    assert workspace.open("a-2").name == "../a"
    with pytest.raises(InputError, match="no study"):
        workspace.delete("../studies/a-2")


def test_studies_combine_on_shared_items(read):
    first = read("item,judge,score,gold\na,x,1,2\nb,x,5,4\n")
    second = read("item,judge,score,gold,text\nb,y,3,4,hello\nc,y,2,1,\n", scale="1-5")

    both = combine_studies([first, second, first])

    assert (len(both.items), len(both.decisions), len(both.gold)) == (3, 4, 3)
    assert both.items.loc["b", "text"] == "hello"


@pytest.mark.parametrize("other", ["a,x,4,one", "a,y,3,two"])
def test_studies_that_disagree_are_not_combined(read, other):
    studies = [read(f"item,judge,score,text\n{row}\n") for row in ("a,x,3,one", other)]
    with pytest.raises(InputError, match="different"):
        combine_studies(studies)
