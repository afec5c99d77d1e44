import html
import re

import pytest

from judgeviz.markup.typeset import cell, unbroken


@pytest.mark.parametrize("text", ["gpt-4o on 1-100", "<b>a-b</b> & <img-x>", "0.5 (-0.1 to 0.9)"])
@pytest.mark.parametrize("typeset", [unbroken, cell])
def test_typesetting_adds_only_its_own_tags(typeset, text):
    bare, tags = re.subn(r'</?(span|small)( class="[a-z ]+")?>', "", str(typeset(text)))
    assert tags >= 2
    assert "<" not in bare
    assert html.unescape(bare) == text


def test_a_long_word_may_still_wrap():
    assert "span" not in unbroken("-".join("a" * 40))
