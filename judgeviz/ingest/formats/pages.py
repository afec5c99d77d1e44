"""JSON that an API gave as one page of several."""

from typing import Any

from judgeviz.ingest.names import plain_name

ONE_PAGE = (
    "it is one page of several, so the figures cover only a part of the scores. Export every "
    "page, and give them together."
)
_HOLDERS = ("meta", "metadata", "pagination", "paging", "page_info", "links")
_MORE = (
    *("has_more", "has_next", "has_next_page"),
    *("next", "next_cursor", "next_link", "next_page", "next_page_token"),
)


def is_one_page(document: Any) -> bool:
    """Whether the document itself says that there are other pages."""
    if not isinstance(document, dict):
        return False
    holders = [document, *(document[key] for key in document if plain_name(key) in _HOLDERS)]
    said = {
        plain_name(key): value
        for holder in holders
        if isinstance(holder, dict)
        for key, value in holder.items()
    }
    pages = said.get("total_pages")
    has_more = any(isinstance(said.get(key), str | int) and said[key] for key in _MORE)
    # Langfuse gives a cursor beside its limit only where there is another page.
    return (
        has_more
        or (isinstance(pages, int) and pages > 1)
        or bool(said.get("limit") and said.get("cursor"))
    )
