"""One table gives one study, whichever format holds it."""

import csv
import gzip
import io
import json
import zipfile
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, read_study
from judgeviz.ingest.formats import delimited
from judgeviz.ingest.formats.rows import rows_table
from judgeviz.ingest.formats.table import Part
from judgeviz.ingest.tables import parse_table
from tests.support.cases import case

NAMES = ["null", "NA", "<img src=x>", "=1+1", "a, b", "caf\u00e9", 'say "hi"', "two words", "x;y"]
TEXTS = ["plain", 'a "quote"', "comma, semicolon; tab\tend", "two\nlines", "\u4e0a\U0001f600", "7"]
SCALES = {
    "1-5": [1, 2, 3, 4, 5],
    "-2-2:0.5": [-2, -0.5, 0, 1.5, 2],
    "0..1": [0, 0.1, 0.123456789, 1e-05, 1],
    "poor,so so,good": ["poor", "so so", "good"],
}


def random_table(seed):
    """Long enough for both of the readers of delimited text, with gaps and awkward text."""
    random, scale = np.random.default_rng(seed), list(SCALES)[seed % len(SCALES)]

    def drawn(values, count):
        return pd.Series(
            [values[at] for at in random.integers(len(values), size=count)], dtype=object
        )

    ids = ["007", "7", "1e3", *(f"q{number}" for number in range(random.integers(50, 70)))]
    items = pd.DataFrame(
        {"item": ids, "text": drawn(TEXTS, len(ids)), "gold": drawn(SCALES[scale], len(ids))}
    )
    judges = pd.DataFrame({"judge": random.choice(NAMES, 3, replace=False)})
    table = items.merge(judges, "cross").merge(pd.DataFrame({"run": [1, 2]}), "cross")
    table["score"] = drawn([*SCALES[scale], None], len(table))
    return table.sample(frac=1, random_state=seed, ignore_index=True), scale


def excel(table):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as book:
        table.to_excel(book, sheet_name="Scores", index=False, startrow=2, startcol=1)
        for cell in (cell for row in book.sheets["Scores"] for cell in row):
            if cell.data_type == "f":
                cell.data_type = "s"  # Text as typed, where openpyxl would write a formula.
    return buffer.getvalue()


def zipped(table):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("scores.csv", table.to_csv(index=False))
    return buffer.getvalue()


def nested(table):
    return "\n".join(
        json.dumps(
            {"judge": {"name": row.pop("judge")}, "result": {"score": row.pop("score")}} | row
        )
        for row in table.to_dict("records")
    )


WRITERS = {
    "s.csv": lambda t: t.to_csv(index=False),
    "quoted.csv": lambda t: t.to_csv(index=False, quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "european.csv": lambda t: t.infer_objects().to_csv(index=False, sep=";", decimal=","),
    "s.tsv": lambda t: t.to_csv(index=False, sep="\t").encode("utf-16"),
    "s.txt": lambda t: t.to_csv(index=False, sep=" ", na_rep="NA"),
    "s.csv.gz": lambda t: gzip.compress(t.to_csv(index=False).encode("utf-8-sig")),
    "s.csv.zip": zipped,
    "s.xlsx": excel,
    "s.parquet": lambda t: t.infer_objects().to_parquet(),
    "s.jsonl": lambda t: t.to_json(orient="records", lines=True),
    "s.jsonl.gz": lambda t: gzip.compress(t.to_json(orient="records", lines=True).encode()),
    "nested.jsonl": nested,
    "lists.json": lambda t: json.dumps(t.to_dict("list")),
    **{
        f"{orient}.json": lambda t, orient=orient: t.to_json(orient=orient, indent=1)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "DataFrame": None,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_random_study_comes_back_from_every_format(file, name):
    for seed in range(len(SCALES)):
        table, scale = random_table(seed + 4 * list(WRITERS).index(name))
        source = file(WRITERS[name](table), name) if WRITERS[name] else table
        study = read_study(source, scale=scale, gold_scale=scale)

        labels = {label: level for level, label in enumerate(scale.split(","))}
        score, gold = (table[c].map(lambda v, to=labels: to.get(v, v)) for c in ("score", "gold"))
        judges = study.decisions["condition"].map({c.id: c.judge for c in study.conditions})
        assert (len(study.conditions), judges.tolist()) == (3, table["judge"].tolist())
        assert study.decisions["item"].tolist() == table["item"].tolist()
        assert study.decisions["run"].tolist() == table["run"].astype("str").tolist()
        np.testing.assert_allclose(study.decisions["score"], score.astype(float))
        rated = pd.Series(study.gold_for(None).means, study.items.index)
        np.testing.assert_allclose(rated[table["item"]], gold.astype(float))
        assert study.items["text"][table["item"]].tolist() == table["text"].tolist()


@pytest.mark.parametrize("delimiter", ",; ")
def test_any_delimited_rows_are_read_as_the_standard_library_reads_them(monkeypatch, delimiter):
    def outcome(read, *given):
        try:
            return read(*given).cells.to_dict()
        except InputError as why:
            return "quote" if "quotation mark" in str(why) else str(why)
        except csv.Error:
            return "quote"

    def by_csv(text):
        lines = io.StringIO(text, newline="")
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        return rows_table("s.csv", list(rows))

    monkeypatch.setattr(delimited, "SAMPLE_ROWS", 3)
    monkeypatch.setattr("judgeviz.ingest.formats.rows.SAMPLE_ROWS", 3)
    cells = ["a", "", "1", "\u00e9", ' "b,c"', '"d\n;"', '"e""f"', 'g"h', " i", '""', '"j,"']
    seeded, read_well = np.random.default_rng(0), 0
    for _ in range(150):
        rows = [seeded.choice(cells, seeded.choice([3, 3, 3, 3, 3, 2, 1, 0])) for _ in range(7)]
        lines = [delimiter.join(row) for row in (["item", "score", "text"], *rows)]
        if seeded.random() < 0.3:
            lines[seeded.integers(8)] += seeded.choice(
                ['"', delimiter + '"k', delimiter * 3, f"{delimiter}x"]
            )
        text = seeded.choice(["\n", "\r\n", "\r"]).join(lines)
        expected = outcome(by_csv, text)
        assert outcome(delimited.delimited_table, text.encode(), "s.csv", delimiter) == expected, (
            text
        )
        read_well += isinstance(expected, dict)
    assert 50 < read_well < 150


def test_a_cell_longer_than_a_block_and_rows_padded_to_a_sheets_width_are_read(read):
    long = "word, " * 2_000_000
    assert read(f'item,text,score\na,"{long}",1\nb,x,5\n').items["text"]["a"] == long.strip()
    padded = "".join(f"{row}{',' * 16_000}\n" for row in ("item,score", "a,1", "b,5"))
    assert read(padded).decisions["score"].tolist() == [1, 5]


def runs(study):
    scores = study.decisions["score"].fillna(-1)
    return scores.groupby(study.decisions["item"], observed=True).agg(list).to_dict()


@pytest.mark.parametrize(
    "content",
    [
        'item,score\na,"[4, 5, null]"\nb,2\n',
        "item,scores\na,[4 5 nan]\nb,[2]\n",
        "item;score\na;[4,5,]\nb;['2']\n",
        "item,answers\na,\"['Score: 4', '[[5]]', 'No idea']\"\nb,[[2]]\n",
        '{"item": "a", "score": [4, 5, null]}\n{"item": "b", "score": 2}',
        '{"a": [4, 5, null], "b": 2}',
    ],
)
def test_a_cell_that_lists_scores_or_answers_is_several_runs(read, content):
    assert runs(read(content, scale="1-5")) == {"a": [4, 5, -1], "b": [2]}


def test_nested_records_are_runs_as_the_rows_of_a_table_are(read):
    content = (
        '[{"id": "a", "trials": [{"score": 4}, {"score": null}, {"score": 5}]},'
        '{"id": "b", "trials": [{"score": 2}, {"score": 3}]}]'
    )
    assert runs(read(content, scale="1-5")) == {"a": [4, -1, 5], "b": [2, 3]}


@pytest.mark.parametrize("name", ["s.parquet", "split.json", "index.json", "table.json"])
def test_ids_in_a_frames_index_are_kept(file, name):
    table = pd.DataFrame({"score": [4, 2]}, pd.RangeIndex(10, 30, 10, name="item"))
    content = table.to_parquet() if name == "s.parquet" else table.to_json(orient=name[:-5])
    assert runs(read_study(file(content, name))) == {"10": [4], "20": [2]}


def test_a_missing_score_moves_no_later_row_to_another_item_in_silence(read):
    table = pd.DataFrame({"score": [4, None, 2]})
    assert runs(read_study(table)) == {"1": [4], "2": [-1], "3": [2]}
    assert any("row 3 was skipped" in note for note in read(table.to_csv(index=False)).warnings)


def test_listed_answers_stay_with_their_scores(tmp_path):
    table = pd.DataFrame({"score": [np.array([4, 5]), [2]], "answer": [["Good", "Best"], ["Bad"]]})
    table.to_parquet(tmp_path / "s.parquet")
    for source in (table, tmp_path / "s.parquet"):
        decisions = read_study(source).decisions
        assert decisions["answer"].tolist() == ["Good", "Best", "Bad"]
        assert decisions["score"].tolist() == [4, 5, 2]


@pytest.mark.parametrize(
    "content",
    [
        '[{"id": "a", "x": {"score": 1}, "y": {"score": 2}, "human": {"rating": 3}}]',
        '[{"id": "a", "gold": 3, "by": [{"judge": "x", "score": 1}, {"judge": "y", "score": 2}]}]',
        '{"x": {"a": 1}, "y": {"a": 2}, "gold": {"a": 3}}',
        '[["item", "x", "y", "gold"], ["a", 1, 2, 3]]',
    ],
)
def test_nested_json_finds_its_judges_and_gold(read, content):
    study = read(content)
    by_judge = {c.judge[0]: study.scores(c).value.tolist() for c in study.conditions}
    assert (by_judge, study.gold["score"].tolist()) == ({"x": [1], "y": [2]}, [3])
    assert list(study.items.index) == ["a"]


@pytest.mark.parametrize(
    ("names", "columns", "judge", "expected"),
    [
        (("gpt-4o_run1.csv", "gpt-4o_run2.csv"), {}, "gpt-4o", ["run1", "run2"]),
        (("monday.csv", "tuesday.csv"), {"run": "@file"}, "judge", ["monday", "tuesday"]),
    ],
)
def test_each_file_may_be_a_run(file, names, columns, judge, expected):
    files = [file("item,score\na,1\n", name) for name in names]
    study = read_study(*files, columns=columns)
    assert ([c.judge for c in study.conditions], list(study.decisions["run"])) == (
        [judge],
        expected,
    )
    assert len(read_study(*files, columns={"judge": "@file"}).conditions) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"item,score\na,1\n")[:-9], "damaged or cut short"),
        (b"PK\x03\x04 and no more", "damaged or cut short"),
        (b"PAR1 and no more", "not a Parquet file"),
        ("[]", "has no rows"),
        ('{"x": [{"score": 1}], "y": [{"rating": 2}]}', 'several tables: "x" and "y"'),
        ("[" * 100_000, "nests too deeply"),
        (b'%PDF-1.4\n1 0 obj\n<< /Title (a, "b) >>\n', "of the kind PDF, and not a table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "of the kind PNG"),
        (b"\x80\x04\x95\x10\0\0\0\0\0\0\0]\x94", "is not a text table"),
        ("<!DOCTYPE html>\n<html><body>Sign in, please</body></html>", "is a web page"),
    ],
    ids=["gzip", "zip", "parquet", "empty", "two tables", "deep", "pdf", "png", "pickle", "page"],
)
def test_a_damaged_file_is_explained(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("separator", ",;\t")
def test_markdown_tables_in_quoted_answers_are_text_in_any_row_order(separator):
    table = pd.read_csv(case("35"))
    for seed in range(10):
        rows = table.sample(frac=1, random_state=seed)
        content = "March\n" * (seed % 2) + rows.to_csv(index=False, sep=separator)
        cells = parse_table(content.encode(), "s.csv").cells
        assert cells["response"].tolist() == rows["response"].str.strip().tolist()
        assert (len(cells), cells["score"].astype(int).mean()) == (20, 3)


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ("item,tags,score\na,x|y|z,1\nb,x|y|z,2\n", ["1", "2"]),
        ("item;score\na;4,5\nb;3,5\n", ["4,5", "3,5"]),
        ("a;4,5;1,5\nb;3,5;2,5\n", ["1,5", "2,5"]),
        ("score\n4,5\n3,5\n", ["4,5", "3,5"]),
        ("answer\nFine; Score: 4\nThin; Score: 2\n", ["Fine; Score: 4", "Thin; Score: 2"]),
        ("Scores\nitem\tscore\na, b\t1\nc, d\t2\n", ["1", "2"]),
        ("| item | score |\n|---|---|\n| a, b | 1 |\n| c, d | 2 |\n", ["1", "2"]),
    ],
)
def test_the_separator_is_the_one_that_header_and_rows_agree_on(content, last):
    assert parse_table(content.encode(), "s.csv").cells.iloc[:, -1].tolist() == last


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Ответ верный, но слишком короткий"),
        ("cp932", "回答は正確ですが、説明が短すぎます"),
        ("gb18030", "回答是正确的，但是解释太短了"),
        ("cp949", "답변은 정확하지만 설명이 너무 짧습니다"),
        ("cp1252", "La réponse est très complète, à 5 €"),
        ("utf-16-le", "Works ✅"),
        ("utf-8", "\x1b[31mred\x1b[0m \x01 猫"),
    ],
)
def test_text_is_read_as_excel_saves_it_in_each_country(encoding, text):
    content = f"item;response;score\r\na;{text};4\r\nb;{text};2\r\n".encode(encoding)
    assert parse_table(content, "s.csv").cells["response"].tolist() == [text, text]


def test_an_encoding_and_a_separator_that_are_named_are_used():
    table = parse_table("a,b;c\nΩ,1;2\n".encode("cp1253"), "s.csv", Part(None, 1, "cp1253", ","))
    assert table.cells.to_dict("list") == {"a": ["Ω"], "b;c": ["1;2"]}


def test_a_workbooks_dates_are_times(file):
    times = [date(2025, 3, 1), datetime(2025, 3, 2, 14, 30), datetime(2025, 4, 3)]
    table = pd.DataFrame({"item": list("abc"), "score": [1, 2, 5], "time": times})
    study = read_study(file(excel(table), "s.xlsx"))
    assert study.decisions["time"].tolist() == [pd.Timestamp(t, tz="UTC") for t in times]


@pytest.mark.parametrize(
    ("beside", "says_so"),
    [
        ({"meta": {"page": 1, "totalPages": 3}}, True),
        ({"meta": {"limit": 2, "cursor": "abc"}}, True),
        ({"has_more": True}, True),
        ({"next": "/scores?page=2"}, True),
        ({"meta": {"page": 1, "totalPages": 1}}, False),
        ({"has_more": False, "next_cursor": None}, False),
    ],
)
def test_one_page_of_several_says_so(read, beside, says_so):
    study = read(json.dumps({"data": [{"id": "a", "score": 1}, {"id": "b", "score": 5}]} | beside))
    assert any("one page of several" in note for note in study.warnings) == says_so


def test_a_list_of_labels_beside_the_records_is_a_column(read):
    scores = [1, 2, 3, 4, 5]
    whole = {"human_scores": scores[::-1], "seeds": scores, "rows": [{"score": s} for s in scores]}
    study = read(json.dumps(whole))
    assert (study.gold_for(None).means.tolist(), "seeds" in study.items) == (scores[::-1], False)
