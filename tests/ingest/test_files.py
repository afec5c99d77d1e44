"""A file as people save it reads as the clean one does, or is refused with its cause."""

import openpyxl
import pandas as pd
import pytest

from judgeviz import InputError, UnsureError, audit, limits, read_study
from judgeviz.report.spreadsheet import spreadsheet
from judgeviz.ui.data.upload import TEMPLATE

CLEAN = "item,judge,score\ncaf\u00e9,x,4.5\nb,x,3\nc,y,1\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
LINES = (
    '{"item": "caf\u00e9", "judge": "x", "score": 4.5}\n'
    '{"item": "b", "judge": "x", "score": 3}\n'
    '{"item": "c", "judge": "y", "score": 1}\n'
)


def decisions(study):
    judges = {condition.id: condition.judge for condition in study.conditions}
    rows = study.decisions[["item", "condition", "score"]].itertuples(index=False)
    return [(item, judges[condition], score) for item, condition, score in rows]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.encode("utf-8-sig"),
        SEMICOLONS.encode("cp1252"),
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\u00e9", "e\u0301"),
        CLEAN.replace("score", "Score ").replace("item", " ITEM"),
        "Scores for March\n\n" + CLEAN,
        "Scores\n~~~~~~\n" + CLEAN,
        "Scores, March,\n,,\n" + CLEAN,
        CLEAN.replace("\n", ",,\n").replace("\nb", "\n,,,,\n\nb"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("\nb", "\nitem,judge,score\nb"),
        '"item","judge","score"\n"caf\u00e9","x","4,5"\n"b","x","3"\n"c","y","1"',
        "Judged on Monday, May 4, by x, y and z\n" + CLEAN,
        "\ufeff" + CLEAN.replace("\nb", "\n\ufeffitem,judge,score\nb"),
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace(",", " | ").replace("\ncaf", "\n--- | :---: | ---:\ncaf"),
        f"```jsonl\n{LINES}```",
        f"\n~~~\n{LINES}~~~\n\n".replace("\n", "\r\n"),
        f"```json\n{LINES}",
        f"# March\n{LINES}// The end",
        "/* Two\nlines */" + LINES.replace("3}", "3}  # Checked."),
    ],
)
def test_the_same_table_however_it_was_saved(read, content):
    assert decisions(read(content)) == [("caf\u00e9", "x", 4.5), ("b", "x", 3), ("c", "y", 1)]


@pytest.mark.parametrize("notes_first", [True, False])
def test_a_workbook_needs_a_sheet_named_only_if_several_hold_tables(tmp_path, notes_first):
    book = openpyxl.Workbook()
    for row in (["What this is"], ["Scale", "1 to 5"], ["Version", 2], ["Ask QA about it."]):
        book.active.append(row)
    sheet = book.create_sheet("March", int(notes_first))
    for row in (["A title"], [], ["item", "judge", "score"], [1, "x", 4.5], ["007", "x", 3]):
        sheet.append(row)
    book.save(path := tmp_path / "scores.xlsx")
    assert decisions(read_study(path)) == [("1", "x", 4.5), ("007", "x", 3)]

    book.copy_worksheet(sheet).title = "April"
    book["April"]["C4"] = 2
    book.save(path)
    with pytest.raises(UnsureError, match='sheets "March" and "April"'):
        read_study(path)
    assert decisions(read_study(path, sheet="April"))[0] == ("1", "x", 2)


def test_ids_and_names_stay_as_typed(read):
    study = read("item,judge,score\n007,null,1\n7,NA,2\n1.0,=1+1,3\n")
    assert decisions(study) == [("007", "null", 1), ("7", "NA", 2), ("1.0", "=1+1", 3)]


def test_a_fence_or_a_comment_mark_in_a_cell_is_the_cells_own(read):
    answer = '```json\n{"score": 4}\n```'
    study = read(pd.DataFrame({"#": ["#1"], "answer": [answer]}).to_csv(index=False))
    assert (decisions(study), study.decisions["answer"][0]) == ([("#1", "scores", 4)], answer)


def test_a_stray_quote_in_a_tsv_swallows_no_row(file):
    study = read_study(file('item\ttext\tscore\na\t"Go\t1\nb\tnow"\t2\nc\t"x ""y"""\t3\n', "s.tsv"))
    assert study.items["text"].tolist() == ['"Go', 'now"', 'x "y"']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "scores.csv is empty"),
        ("item,score\n", "a header and no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x81\x8d", "of the kind PNG"),
        ('{"score": 1}\n{"score" 2}', "line 2, character 10: this is not valid JSON"),
        (f"```\n{LINES}{{oops}}\n```", "line 5, character 2: .*oops"),
        (f"Here you are:\n```json\n{LINES}```", "line 1: there is text outside the Markdown"),
        (f"```json\n{LINES}```\n\nAnything else?", "line 7: there is text outside the Markdown"),
        (f"Scores for March\n\n{LINES}", "line 1, .*not valid JSON.*Scores for March"),
        ('[\n// First\n{"score": 1}]', "line 2, .*not valid JSON.*// First"),
        ("item,score\na,1\nb\0,2\n", "line 3 has a NUL byte"),
        ("item,score\na,1\nb,4,5\n", 'row 3: "5" is beyond the last'),
        ('item,text,score\na,ok,1\nb,"open,2\nc,ok,3\n', "row 3: a quotation mark"),
        ("item,score,score\na,1,2\n", '2 columns named "score"'),
        ("item,text\na,hello\n", "no column of scores.*item, text"),
        ("item,judge,score\na,x,1\n\nb,,2\n", 'row 4, column "judge": the judge is empty'),
        ("item,score\na,1\n,2\n", 'row 3, column "item": the item is empty'),
        ("item,temperature,score\na,hot,1\n", 'row 2, column "temperature": "hot"'),
        ("item,scale,score\na,five,1\n", 'row 2, scale column: "five" is not a scale'),
        ("item,score\na,error\n", "no cell of this column holds a score"),
        ("item,judge,group,score\na,x,g,1\na,y,h,2\n", "row 3.*more than one group"),
        ("item,logprob_1,logprob_2\na,0.7,0.3\n", 'row 2, column "logprob_1": "0.7" is not a log'),
        ('item,score\na,"1,200"\nb,900\n', "decimals or thousands"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("FILE_BYTES", 10, "a file"),
        ("DECISIONS", 2, "decisions are over"),
        ("CONDITIONS", 1, "conditions are over"),
    ],
)
def test_input_past_a_limit_is_refused_by_name(read, monkeypatch, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        read(CLEAN)


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".zip", ".parquet"])
def test_ids_as_judges_are_refused_from_the_start_of_a_long_file(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("judgeviz.ingest.tables.LONG_ROWS", 1000)
    monkeypatch.setattr("judgeviz.ingest.tables._START_BYTES", 30_000)
    monkeypatch.setattr("judgeviz.ingest.formats.frames.LONG_ROWS", 1000)
    monkeypatch.setattr("judgeviz.ingest.formats.frames._BATCHES_AT_THE_START", 3)
    rows, path = pd.DataFrame({"id": range(20_000), "score": 1}), tmp_path / f"s{suffix}"
    rows.to_parquet(path) if suffix == ".parquet" else rows.to_csv(path, index=False)
    with pytest.raises(InputError, match=r"^\d,\d{3} or more conditions .* not ids"):
        read_study(path, columns={"judge": "id"})


def test_people_do_not_count_towards_the_limit_on_conditions(read, monkeypatch):
    monkeypatch.setattr(limits, "CONDITIONS", 2)
    study = read("item,judge,score\na,x,1\na,p,2\na,q,3\n", humans=["p", "q"])
    assert (len(study.conditions), len(study.gold)) == (1, 2)


@pytest.mark.parametrize(
    ("last", "items"),
    [("Total,8,", "abc"), ("Average,2.67,\nSum:,8,", "abc"), ("mean,5,1", ["a", "b", "c", "mean"])],
)
def test_a_last_row_is_skipped_only_if_it_sums_up_the_rest(read, last, items):
    study = read(f"item,score,gold\na,1,2\nb,2,2\nc,5,4\n{last}\n")
    assert study.items.index.tolist() == list(items)
    assert any("row 5" in note for note in study.warnings) == (items == "abc")


def test_the_template_needs_no_mapping(read):
    study = read(TEMPLATE)
    (found,) = audit(study).conditions
    assert (found.items, found.runs, found.unscored, len(study.gold)) == (3, 2, 1, 5)
    assert not any("guessed" in warning for warning in study.warnings)


def test_the_order_of_rows_changes_no_figure():
    table = pd.DataFrame(
        {
            "item": range(200),
            "score_1": [1, 2, 4, 5] * 50,
            "score_2": [1, 3, 3, 5, 2] * 40,
            "gold": [1, 2, 3, 4, 5] * 40,
        }
    )
    ordered, shuffled = (
        audit(read_study(t)).to_dict() for t in (table, table.sample(frac=1, random_state=0))
    )
    assert ordered == shuffled


@pytest.mark.parametrize(
    "names",
    [
        ("B\u00e9", "Be\u0301", "B\u00c9"),
        ("alpha", "ALPHA", "\uff41\uff4c\uff50\uff48\uff41"),
        ("a b", "a\u00a0b", "A  B"),
    ],
)
def test_names_that_differ_in_case_width_or_spacing_are_one(read, names):
    rows = "".join(f"{item},{name},3\n" for item, name in enumerate((*names, names[0])))
    assert [condition.judge for condition in read(f"item,judge,score\n{rows}").conditions] == [
        names[0]
    ]


@pytest.mark.parametrize("column", ["text", "response"])
def test_other_spacing_in_one_row_neither_drops_a_text_nor_makes_another_item(read, column):
    study = read(f"item,judge,{column},score\na,x,It is 5 km,1\na,y,It is 5\u00a0km,2\nb,x,No,5\n")
    assert study.items[column].to_dict() == {"a": "It is 5 km", "b": "No"}


def test_what_is_guarded_for_a_spreadsheet_reads_back_as_it_was(read):
    ids = ["-aB3x", "@bob", "=1+1", "'-quoted", "'plain", "-7"]
    written = spreadsheet(pd.DataFrame({"item": ids, "score": 3}))
    assert b"\n'-aB3x" in written
    assert read(written).decisions["item"].tolist() == ids


def test_the_header_row_can_be_chosen_and_titles_take_the_heading_above_them(read):
    content = ";GPT;;Claude;\nid;accuracy;tone;accuracy;tone\na;1;2;3;4\nb;5;5;5;5\n"
    found = {
        (c.judge, c.criterion): read(content).scores(c).value[0] for c in read(content).conditions
    }
    assert found == {
        ("GPT", "accuracy"): 1,
        ("GPT", "tone"): 2,
        ("Claude", "accuracy"): 3,
        ("Claude", "tone"): 4,
    }

    titled = "id,score\nname,marks\na,1\nb,5\n"
    assert read(titled, header_row=2).decisions["score"].tolist() == [1, 5]
    with pytest.raises(InputError, match="row 1 to 4, or 0 for none"):
        read(titled, header_row=9)


def test_a_blank_run_does_not_take_the_name_of_a_numbered_one(read):
    study = read("item,run,score\na,1,3\na,,4\nb,1,2\nb,2,2\n")
    assert list(study.decisions["run"]) == ["1", "unnamed", "1", "2"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["\u20ac5", "Works \u2705", "v1\u2192v2"])
def test_a_few_signs_in_unicode_stay_what_they_are(read, text, encoding):
    study = read(f"item,judge,score\na,{text},1\nb,{text},5\n".encode(encoding))
    assert study.conditions[0].judge == text
