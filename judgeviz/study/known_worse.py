"""The ways in which a response is made worse for certain, so that a judge can be tested without
gold. A probe names one in its `damage` setting."""

from judgeviz.codes import PlainEnum


class KnownWorse(PlainEnum):
    """Studies store the values, so a change needs a migration."""

    CUT_SHORT = "cut short"
    SHUFFLED = "words shuffled"
    MISPLACED = "another item's response"
