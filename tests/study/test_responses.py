import pytest

from judgeviz.study.responses import has_text


@pytest.mark.parametrize(
    ("table", "readable"),
    [
        ("item,round,passage,score\nq1/p7,0,p7,2\nq1/p8,0,p8,0\n", False),
        ("item,score\na,1\nb,2\n", False),
        ("item,word,score\n1,cat,1\n2,ox,2\n", True),
        ("item,word,score\n1,cat,1\n", True),
        ("item,text,score\n1,The same words,1\n2,The same words,2\n", True),
    ],
)
def test_parts_of_an_id_are_not_text_to_judge(read, table, readable):
    assert has_text(read(table)) is readable
