import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from judgeviz import InputError, read_study, save_study
from judgeviz.study import review as reviews
from judgeviz.study import store
from judgeviz.study.combine import combine_studies
from judgeviz.study.review import Conclusion, Pin, Review

FORMAT_1 = b"""{"format": 1,
 "pins": [{"author": "", "made": "2026-12-25T10:00:00Z", "id": "0a", "title": "Shape", "note": "n",
           "page": "distributions", "settings": {"scale": ["1-5", "0-9"]},
           "figure": {"data": [{"type": "bar", "y": [1]}], "layout": {"height": 200}}}],
 "conclusions": [{"author": "QA", "made": "2026-12-26T10:00:00Z", "text": "t", "chosen": "a"}]}"""


def pin(title, note=""):
    return Pin(title=title, note=note, page="overview", figure={})


def titles(review):
    return "".join(own.title for own in review.pins)


@pytest.fixture
def folder(read, tmp_path):
    save_study(read("item,score\na,1\nb,2\n"), tmp_path / "study")
    return tmp_path / "study"


def test_a_review_of_format_1_opens():
    review = Review.read(FORMAT_1)
    assert review.pins[0].facts == ["Distributions", "scale: 1-5, 0-9", "25 December 2026"]
    assert review.conclusions[0].signature == "QA, 26 December 2026"


def test_writers_at_the_same_time_lose_nothing(folder):
    def write(number):
        store.change_review(folder, lambda review: review.pinned(pin(str(number))))
        store.change_review(folder, lambda review: review.concluded(Conclusion(text=str(number))))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(16)))

    review = store.review_of(folder)
    assert sorted(int(own.title) for own in review.pins) == list(range(16))
    assert sorted(int(own.text) for own in review.conclusions) == list(range(16))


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
    store.change_review(folder, lambda review: review.pinned(pin("a")))
    contents = store.load_contents(folder)
    store.append_results(replace(contents, decisions=contents.decisions.assign(run="2")), folder)
    store.merge_parts(folder)

    save_study(read_study(folder), tmp_path / "sent.judgeviz")
    save_study(replace(read_study(tmp_path / "sent.judgeviz"), name="again"), tmp_path / "back")

    assert len(read_study(tmp_path / "back").decisions) == 4
    assert titles(store.review_of(tmp_path / "back")) == "a"


def test_combined_studies_keep_the_pins_of_each(read, tmp_path):
    for name in ("plain", "first", "second"):
        save_study(read(f"item,judge,score\na,{name},1\nb,{name},5\n"), tmp_path / name)
    for name in ("first", "second"):
        store.change_review(tmp_path / name, lambda review, name=name: review.pinned(pin(name)))
    studies = [read_study(tmp_path / name) for name in ("plain", "first", "second", "first")]

    assert titles(store.review_of(combine_studies(studies))) == "firstsecond"


def test_saving_a_study_back_keeps_what_was_pinned_since_it_was_read(folder):
    store.change_review(folder, lambda review: review.pinned(pin("a")).concluded(Conclusion()))
    study = read_study(folder)
    store.change_review(folder, lambda review: review.pinned(pin("b")))
    save_study(study, folder)
    assert (titles(store.review_of(folder)), len(store.review_of(folder).conclusions)) == ("ab", 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"format": 2, "pins": 7}', "Upgrade judgeviz"),
        (b"\xff[", "damaged"),
        (b"[]", "damaged"),
        (b"[" * 100_000, "damaged"),
        (FORMAT_1.replace(b'"distributions"', b'"//elsewhere"'), "damaged"),
        (json.dumps({"format": 1, "pins": 2 * json.loads(FORMAT_1)["pins"]}).encode(), "same id"),
    ],
    ids=range(6),
)
def test_a_review_that_cannot_be_read_is_never_written_over(folder, tmp_path, content, cause):
    (folder / store.REVIEW).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        store.change_review(folder, lambda review: review.pinned(pin("a")))

    save_study(read_study(folder), tmp_path / "copy")
    assert (tmp_path / "copy" / store.REVIEW).read_bytes() == content


def test_limits_are_refused_by_name(folder, monkeypatch):
    with pytest.raises(InputError, match="at most 100 pins"):
        Review(pins=[pin("a") for _ in range(100)]).pinned(pin("b"))
    monkeypatch.setattr(reviews, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        store.change_review(folder, lambda review: review.pinned(pin("a" * 1000)))


def test_a_deleted_study_is_not_brought_back_by_a_pin(tmp_path):
    with pytest.raises(InputError, match="deleted"):
        store.change_review(tmp_path / "gone", lambda review: review)
    assert not (tmp_path / "gone").exists()
