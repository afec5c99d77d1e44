"""`judgeviz mapping`."""

from judgeviz.cli import options
from judgeviz.cli.output import progress_bar
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.mapping_file import mapping_text
from judgeviz.ingest.proposal import mapping_used, remarks_on, remarks_on_the_rest
from judgeviz.ingest.propose.files import roles_so_far
from judgeviz.ingest.questions import UnsureError
from judgeviz.ingest.read import is_study, read_files, read_tables


@options.with_input
def mapping_command(given: options.Input, files: options.Files) -> None:
    said, scores, gold = given.mapping, list[Table](), list[Table]()
    try:
        with progress_bar():
            scores, gold = read_tables(
                [f for f in files if not is_study(f)], given.gold_files, said
            )
            reading = read_files([*filter(is_study, files), *scores], gold, said, given.salvage)
    except UnsureError as doubt:
        roles = roles_so_far(scores[0], next(iter(gold), None), said) if scores else {}
        settled = {role: titles for role, titles in roles.items() if titles}
        rest = remarks_on_the_rest(scores[0], settled) if scores else ()
        text = mapping_text(said.changed(columns=settled | said.columns), rest, doubt)
    else:
        remarks = [*filter(None, [reading.sentence]), *remarks_on(reading.study)]
        text = mapping_text(mapping_used(reading.study, said, [*scores, *gold]), remarks)
    print(text, end="")
