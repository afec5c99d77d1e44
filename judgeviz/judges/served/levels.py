"""Level probabilities from a reply's top log-probabilities, read at the score's own position."""

from bisect import bisect_right
from itertools import accumulate

import numpy as np

from judgeviz.ingest.answers import parse_answer
from judgeviz.ingest.logprobs import ABSENT, NO_LEVEL
from judgeviz.judges.backend import Reading, Unscored
from judgeviz.judges.served.client import Reply, Token
from judgeviz.study.scale import Scale


def read_reply(reply: Reply, labels: tuple[str, ...]) -> Reading | Unscored:
    token = _score_token(reply, labels)
    if isinstance(token, Unscored):
        return token
    level = {label.casefold(): index for index, label in enumerate(labels)}
    logprobs = np.full(len(labels), -np.inf)
    for text, logprob in token.alternatives:
        at = level.get(_bare(text))
        if at is not None and logprob is not None and logprob > ABSENT:
            logprobs[at] = np.logaddexp(logprobs[at], logprob)
    if _bare(token.text) not in level:
        return Unscored("the score is not a single token", reply.text)
    return Reading(logprobs) if np.isfinite(logprobs).any() else Unscored(NO_LEVEL, reply.text)


def why_unreadable(reply: Reply, labels: tuple[str, ...]) -> str | None:
    """One position tells levels apart only if each is a whole token, which a reply has to show."""
    seen = {_bare(text) for token in reply.tokens for text, _ in token.alternatives}
    if not any(len(token.alternatives) > 1 for token in reply.tokens):
        return "the server returned no log-probabilities"
    longer = {label.casefold() for label in labels if len(label) > 1}
    short_numerals = all(label.isdigit() and len(label) <= 3 for label in longer)
    if longer <= seen or (short_numerals and longer & seen):
        return None
    return "the levels may take several tokens, and a server gives the alternatives to only one"


def _score_token(reply: Reply, labels: tuple[str, ...]) -> Token | Unscored:
    if reply.text and not reply.tokens:
        return Unscored("the reply has no log-probabilities", reply.text)
    scale = Scale.of_labels(list(labels))
    parsed = parse_answer(reply.text, scale, reply.cut_off)
    if parsed.span is None:
        return Unscored(str(parsed.reason), reply.text)
    # The tokens may also spell reasoning that the server took out of the text, or an end mark.
    start, written = parsed.span[0], "".join(token.text for token in reply.tokens)
    if (offset := written.rfind(reply.text)) >= 0:
        start += offset
    elif (span := parse_answer(written, scale).span) is not None:
        start = span[0]
    else:
        return Unscored("the reply's tokens do not spell its score", reply.text)
    ends = list(accumulate(len(token.text) for token in reply.tokens))
    return reply.tokens[bisect_right(ends, start)]


def _bare(token: str) -> str:
    return token.strip(' \t\n"(\u0120\u2581').casefold()
