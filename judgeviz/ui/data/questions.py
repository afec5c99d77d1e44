"""What is in doubt about an upload, with a preview of each answer."""

from collections.abc import Callable, Sequence

import streamlit as st

from judgeviz.ingest.questions import MOST_CHOICES, Choice, UnsureError
from judgeviz.ingest.read import ways_to_read
from judgeviz.ingest.reading import Reading
from judgeviz.ingest.scales import UnorderedLabelsError
from judgeviz.results import digest
from judgeviz.study.mapping import Mapping
from judgeviz.ui import html
from judgeviz.ui.data.uploaded import Upload, remembered


def ask(
    upload: Upload, unsure: UnsureError, read: Callable[[Mapping], Reading], inputs: object
) -> None:
    """A choice that leads to another question is previewed with that one's first answer."""
    key = f"{upload.key}_{digest(unsure.question).hex()[:12]}"
    html.lead("One thing is unclear.", unsure.question)
    ways = remembered(
        "ways",
        (inputs, upload.mapping),
        lambda: [
            (chain, found.sentence) for chain, found in ways_to_read(read, upload.mapping, unsure)
        ],
    )
    if isinstance(unsure, UnorderedLabelsError):
        _ask_for_order(upload, unsure, key)
        # An order that is only alphabetical is no reading to offer.
        ways = [way for way in ways if unsure.has_likely_order or way[0][0] != unsure.choices[0]]
    # Where no answer is enough by itself, each is still offered, to be finished under Change.
    ways = ways or [([choice], "") for choice in unsure.choices[:MOST_CHOICES]]
    for at, (chain, sentence) in enumerate(ways):
        with st.container(
            border=True, horizontal=True, vertical_alignment="center", key=f"choice_{at}_{key}"
        ):
            html.show("choice", words=chain[0].words, reading=sentence, asks_more=len(chain) > 1)
            st.button(
                "Choose",
                key=f"choose_{at}_{key}",
                on_click=_answer,
                args=(upload, unsure, chain[0]),
            )


def order_labels(upload: Upload, unsure: UnorderedLabelsError, order: Sequence[str]) -> None:
    upload.orders.append(list(order))
    upload.say(**unsure.declaring(",".join(order)))


def _answer(upload: Upload, unsure: UnsureError, choice: Choice) -> None:
    if isinstance(unsure, UnorderedLabelsError) and choice == unsure.choices[0]:
        order_labels(upload, unsure, unsure.labels)
    else:
        upload.say(**choice.options)


def _ask_for_order(upload: Upload, unsure: UnorderedLabelsError, key: str) -> None:
    order = st.multiselect(
        "Labels, lowest first",
        unsure.labels,
        key=f"order_{key}",
        placeholder="Choose each in turn",
        select_all=False,
        help="To add a level that nobody used, write the scale under Change.",
    )
    if len(order) == len(unsure.labels):
        order_labels(upload, unsure, order)
        st.rerun()
