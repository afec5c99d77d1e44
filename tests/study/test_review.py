from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from judgeviz import InputError, limits, read_study, save_study
from judgeviz.storage.store import StudyFolder
from judgeviz.study.combine import combine_studies
from judgeviz.study.review import Conclusion, Pin, Review


def pin(title, note=""):
    return Pin(title=title, note=note, page="overview", figure={})


def titles(review):
    return "".join(pinned.title for pinned in review.pins)


@pytest.fixture
def folder(read, tmp_path):
    save_study(read("item,score\na,1\nb,2\n"), tmp_path / "study")
    return tmp_path / "study"


def test_writers_at_the_same_time_lose_nothing(folder):
    def write(number):
        StudyFolder(folder).change_review(lambda review: review.pinned(pin(str(number))))
        StudyFolder(folder).change_review(
            lambda review: review.concluded(Conclusion(text=str(number)))
        )

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(16)))

    review = StudyFolder(folder).review()
    assert sorted(int(pinned.title) for pinned in review.pins) == list(range(16))
    assert sorted(int(decided.text) for decided in review.conclusions) == list(range(16))


@pytest.mark.parametrize(
    ("theirs", "mine", "kept"),
    [
        (("a", "theirs"), ("a", "mine"), ("a", "theirs\n\nmine")),
        (("b", "old"), ("a", "mine"), ("b", "mine")),
        (("b", "same"), ("c", "same"), ("b / c", "same")),
        (("a", "theirs"), ("a", ""), ("a", "theirs")),
        (("a", "old"), ("a", ""), ("a", "")),
    ],
)
def test_two_edits_of_one_pin_are_both_kept(theirs, mine, kept):
    seen = pin("a", "old")
    (now,) = Review(pins=[seen]).edited(seen, *theirs).edited(seen, *mine).pins
    assert (now.title, now.note) == kept


def test_an_edit_outlives_a_removal_in_either_order():
    seen = pin("a")
    review = Review(pins=[seen])
    assert review.unpinned(seen).edited(seen, "a", "mine").pins[0].note == "mine"
    with pytest.raises(InputError, match="just edited"):
        review.edited(seen, "a", "mine").unpinned(seen)


def test_a_move_applies_to_the_order_as_it_is_now():
    a, b, c = map(pin, "abc")
    review = Review(pins=[a, b, c])
    assert titles(review.moved(c, -1).moved(a, 1)) == "cab"
    assert titles(review.moved(a, -1).moved(c, 1)) == "abc"
    assert titles(review.unpinned(b).moved(b, 1)) == "ac"


def test_pins_travel_in_the_file_and_outlast_a_rerun(folder, tmp_path):
    StudyFolder(folder).change_review(lambda review: review.pinned(pin("a")))
    stored = read_study(folder)
    again = replace(stored, decisions=stored.decisions.assign(run="2"))
    StudyFolder(folder).append(again, stored.origins[0])
    StudyFolder(folder).fold_journal()

    save_study(read_study(folder), tmp_path / "sent.judgeviz")
    save_study(replace(read_study(tmp_path / "sent.judgeviz"), name="again"), tmp_path / "back")

    assert len(read_study(tmp_path / "back").decisions) == 4
    assert titles(StudyFolder(tmp_path / "back").review()) == "a"


def test_combined_studies_keep_the_pins_of_each(read, tmp_path):
    for name in ("plain", "first", "second"):
        save_study(read(f"item,judge,score\na,{name},1\nb,{name},5\n"), tmp_path / name)
    for name in ("first", "second"):
        StudyFolder(tmp_path / name).change_review(
            lambda review, name=name: review.pinned(pin(name))
        )
    studies = [read_study(tmp_path / name) for name in ("plain", "first", "second", "first")]

    assert titles(combine_studies(studies).review) == "firstsecond"


def test_saving_a_study_back_keeps_what_was_pinned_since_it_was_read(folder):
    StudyFolder(folder).change_review(
        lambda review: review.pinned(pin("a")).concluded(Conclusion())
    )
    study = read_study(folder)
    StudyFolder(folder).change_review(lambda review: review.pinned(pin("b")))
    save_study(study, folder)
    assert (
        titles(StudyFolder(folder).review()),
        len(StudyFolder(folder).review().conclusions),
    ) == ("ab", 1)


def test_limits_are_refused_by_name(folder, monkeypatch):
    with pytest.raises(InputError, match="at most 100 pins"):
        Review(pins=[pin("a") for _ in range(100)]).pinned(pin("b"))
    monkeypatch.setattr(limits, "REVIEW_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        StudyFolder(folder).change_review(lambda review: review.pinned(pin("a" * 1000)))


def test_a_deleted_study_is_not_brought_back_by_a_pin(tmp_path):
    with pytest.raises(InputError, match="deleted"):
        StudyFolder(tmp_path / "gone").change_review(lambda review: review)
    assert not (tmp_path / "gone").exists()


def test_a_pin_that_was_removed_does_not_come_back_with_an_older_copy(folder):
    seen = pin("a")
    StudyFolder(folder).change_review(lambda review: review.pinned(seen).pinned(pin("b")))
    older = read_study(folder)
    StudyFolder(folder).change_review(lambda review: review.unpinned(seen))
    save_study(older, folder)
    assert titles(read_study(folder).review) == "b"
