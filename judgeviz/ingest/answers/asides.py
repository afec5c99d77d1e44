"""What an answer holds besides its verdict. It is blanked, not removed, so that spans stay put."""

import re

_THOUGHT = r"(?:seed:)?(?:think|thinking|thoughts?|reasoning|analysis|scratchpad|reflection)"
_MARKER = re.compile(
    rf"<(?:(?P<open>{_THOUGHT}>|\|begin_of_thought\|>|\|start_thinking\|>|\|channel>"
    r"|\|channel\|>analysis)"
    rf"|/{_THOUGHT}>|\|end_of_thought\|>|\|end_thinking\|>|channel\|>|\|channel\|>final)"
)
# As servers show them once the special tokens are gone.
_PLAIN_MARKERS = {
    "[think]": "<think>",
    "[/think]": "</think>",
    "◁think▷": "<think>",
    "◁/think▷": "</think>",
    "assistantfinal": "      </think>",
    "...done thinking.": "         </think>",
}
_OPENS_WITH_THOUGHT = re.compile(r"\s*+(?:thought\n|thinking\.\.\.\n)")
_PUNCTUATION = str.maketrans(
    "：／％（）［］【】−–—～〜．，；？’“”«»「」\u00a0\u3000", ':/%()[][]---~~.,;?\'""""""  '
)
_MARKUP = re.compile(
    r"~~[^~\n]{1,40}~~|[*`$✅❌]++|(?<![^\W_])_++|_++(?![^\W_])|^#++|&nbsp;|<\|\w+\|>|</s>"
    r"|</?(?:p|b|i|em|strong|br|li|ul|div|span|h\d)\b ?/?>|^>.*",
    re.MULTILINE,
)
_QUOTATION = re.compile(r'"[^"\n]{1,400}"|(?<=[ :(])\'[^\'\n]{1,200}\'(?!\w)')
_CODE = re.compile(r"(?s)```(?:python|py|js|javascript|java|c|cpp|sql|bash|sh|go|rust)\n.*?```")
# The judge quotes its own verdict where it was shown the format in quotes.
_OWN_WORDS = re.compile(
    r"\b(?:my|i|format|form|verdict|conclusion|rat(?:ing|ed)|score|follows)\b[^.]*$"
)
_SOMEONE_ELSES = re.compile(
    r"\b(?:say|said|ask(?!ed for)|plead|end|close|wr[io]te|read|text|line|its)\w*\b"
)
_N = r"-?\d+(?:\.\d+)?"
_SPAN = rf"{_N} ?(?:-|~|to|bis|à|al?|до|and) ?{_N}"
_LEGEND = re.compile(
    r"\((?=[^()\n]*[:~])[^()\n/\d]*\d++[^()\n/\d.]++\d[^()\n/]*\)|"
    rf"\((?:[^\W\d]+ ){{0,3}}(?:{_SPAN}|(?<!\d \()(?<!\d\()out of \d+|max\.? \d+|\d+ ?=)[^()\n]*\)"
    r"|\([a-z ]{1,20}(?:/[a-z ]{1,20})+\)(?= ?[:?])"
    rf"|(?:on (?:a|the) )?\b(?:e?s[ck]ala|scale|échelle|range)(?: \w+)? {_SPAN}"
    rf"|(?:on (?:a|the) )?(?<![\d.])(?:{_SPAN}|\d+-point) (?:\w+ )?scale|满分 ?\d+ ?分"
)


def folded(answer: str) -> str:
    """In lower case and just as long. Turkish has two more kinds of i."""
    return answer.replace("İ", "i").lower().replace("ı", "i")


def blank(text: str, start: int, end: int) -> str:
    return text[:start] + " " * (end - start) + text[end:]


def without_reasoning(text: str) -> tuple[str, bool]:
    """The rest of a folded answer, and whether it ends inside its reasoning."""
    for plain, tag in _PLAIN_MARKERS.items():
        text = text.replace(plain, tag)
    unmarked = text.startswith("analysis") and text[8:9].isalpha()
    opened = 0 if unmarked or _OPENS_WITH_THOUGHT.match(text) else None
    pieces, kept = list[str](), 0
    for marker in _MARKER.finditer(text):
        if marker["open"]:
            opened = marker.start() if opened is None else opened
            continue
        if opened is None:  # The prompt opened it.
            pieces, kept, opened = [], 0, 0
        pieces += [text[kept:opened], " " * (marker.end() - opened)]
        kept, opened = marker.end(), None
    rest = "".join([*pieces, text[kept:opened]])
    return rest.ljust(len(text)), opened is not None


def after_reasoning(answer: str) -> str:
    """The answer as it was written, less any reasoning that it opens with."""
    rest = without_reasoning(folded(answer))[0]
    start = len(rest) - len(rest.lstrip())
    is_quoted = answer.count("```", 0, start) % 2  # The closing tag is inside a fence.
    return (answer if is_quoted else answer[start:]).strip()


def without_asides(text: str) -> str:
    """Less markup, code, quotations and reminders of the scale."""
    text = text if text.isascii() else text.translate(_PUNCTUATION)
    for pattern in (_CODE, _MARKUP):
        text = pattern.sub(_spaces, text)
    text = _QUOTATION.sub(_unquoted, text)
    # A mark is left, since a name that is followed by a scale is a score's.
    return _LEGEND.sub(lambda legend: "§".ljust(len(legend[0])), text)


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _unquoted(quote: re.Match[str]) -> str:
    text, start = quote.string, quote.start()
    before = text[max(start - 60, 0) : start].rpartition("\n")[2].rpartition(". ")[2]
    closes = not text[quote.end() :].strip(" .\n")
    introduced = _OWN_WORDS.search(before) and not _SOMEONE_ELSES.search(before)
    is_a_value = " " not in quote[0] and before.endswith(": ")
    if is_a_value or (closes and (introduced or not text[:start].strip())):
        return f" {quote[0][1:-1]} "
    return "¶".ljust(len(quote[0]))
