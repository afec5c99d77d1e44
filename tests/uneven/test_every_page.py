"""On any uneven study, each page and each of its parts works or says what is missing."""

import re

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


def assert_answers(app):
    assert not app.exception, "\n".join([app.exception[0].message, *app.exception[0].stack_trace])
    shown = " ".join(element.proto.body for element in app.main.get("html"))
    words = re.sub(r"<(style|script)\b.*?</\1>|<[^>]*>", " ", shown, flags=re.DOTALL)
    assert words.split()
    assert not unwritten_values(words)
