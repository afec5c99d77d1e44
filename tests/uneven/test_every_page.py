"""On any uneven study, each page and each of its parts works or says what is missing."""

import re

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import judgeviz
from judgeviz import resources
from tests.support.uneven import seeds, uneven_study, unwritten_values

PAGES = sorted(page.stem for page in resources.PAGES.glob("*.py"))


@pytest.fixture(scope="module", params=seeds(3))
def app(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("uneven")
    judgeviz.save_study(uneven_study(request.param).read(folder), folder / "study")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUDGEVIZ_STUDY", str(folder / "study"))
        yield AppTest.from_file(str(resources.APP), default_timeout=120)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_works_or_says_what_is_missing(app, page):
    app.switch_page(f"pages/{page}.py").run()
    assert_answers(app)
    for part in [part for g in app.button_group if g.key == "part" for part in g.options[1:]]:
        assert_answers(app.button_group(key="part").set_value(part).run())
        for search in [button for button in app.button if button.label.startswith("Find")]:
            assert_answers(search.click().run())


@pytest.mark.parametrize(("runs", "most"), [(1, []), (3, [3])])
def test_fix_does_not_offer_a_pairs_two_orders_as_two_runs(runs, most, tmp_path, monkeypatch):
    pairs = pd.DataFrame({"item": range(30), "score": ["a", "b"] * 15})
    asked = [pairs.assign(order=order, run=run) for order in ("ab", "ba") for run in range(runs)]
    judgeviz.save_study(judgeviz.read_study(pd.concat(asked)), tmp_path / "study")
    monkeypatch.setenv("JUDGEVIZ_STUDY", str(tmp_path / "study"))
    app = AppTest.from_file(str(resources.APP), default_timeout=120)
    app.switch_page("pages/fix.py").query_params["readout"] = "Vote of the runs"
    assert_answers(app.run())
    assert app.selectbox(key="readout").value == "Vote of the runs"
    assert [slider.max for slider in app.slider if slider.key == "runs"] == most


def assert_answers(app):
    assert not app.exception, "\n".join([app.exception[0].message, *app.exception[0].stack_trace])
    shown = " ".join(element.proto.body for element in app.main.get("html"))
    words = re.sub(r"<(style|script)\b.*?</\1>|<[^>]*>", " ", shown, flags=re.DOTALL)
    assert words.split()
    assert not unwritten_values(words)
