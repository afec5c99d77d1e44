"""TREC qrels: a query, an iteration that nobody uses, a document and its relevance."""

from dataclasses import replace

from judgeviz.ingest.formats.table import Export, Table
from judgeviz.numerals import mostly_numeric

_READING = "read as TREC qrels: an item is a query and a document, and a query is a group."


def read(table: Table) -> Table | None:
    if table.has_header or table.cells.shape[1] != 4:
        return None
    query, iteration, document, relevance = table.cells.columns
    unused = table.cells[iteration].isin(("0", "Q0")).all()
    if not (unused and mostly_numeric(table.cells[relevance].head(1000))):
        return None
    roles = {"item": [query, document], "score": [relevance], "group": [query]}
    return replace(table, notes=(_READING,), export=Export("TREC qrels", roles))
