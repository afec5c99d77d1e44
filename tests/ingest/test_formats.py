"""One table gives one study, whichever format holds it."""

import csv
import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, read_study
from judgeviz.ingest.formats import delimited
from judgeviz.ingest.formats.rows import rows_table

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
    monkeypatch.setattr(delimited, "_delimiter", lambda start, name: delimiter)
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
        assert outcome(delimited.delimited_table, text.encode(), "s.csv") == expected, text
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
        '[{"id": "a", "trials": [{"score": 4}, {"score": 5}, {"score": null}]},'
        '{"id": "b", "trials": [{"score": 2}]}]',
    ],
)
def test_a_cell_that_lists_scores_or_answers_is_several_runs(read, content):
    assert runs(read(content, scale="1-5")) == {"a": [4, 5, -1], "b": [2]}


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
    ],
    ids=["gzip", "zip", "parquet", "empty", "two tables", "deep"],
)
def test_a_damaged_file_is_explained(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
