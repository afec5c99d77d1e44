"""How far the labelling has come, and how well the raters agree."""

from judgeviz.labelling import ratings
from judgeviz.labelling.settlements import disputed
from judgeviz.labelling.task import items_to_rate
from judgeviz.storage.files import file_stem
from judgeviz.study.tables import is_in
from judgeviz.ui import html
from judgeviz.ui.label.setup import task_of
from judgeviz.ui.view import View


def show_progress(view: View) -> None:
    study, task, audit = view.study, task_of(view), view.audit()
    ids, _ = items_to_rate(study, [task])
    judged = is_in(study.items.index, ids)
    rated = study.responses.count(judged & is_in(study.items.index, study.labelled(task.criterion)))
    gold, needed = study.gold_for(task.criterion), audit.verdicts[0].labels_needed
    if gold and gold.left_aside:
        aside = f"{gold.left_aside:,} of those were not picked at random, and count in no figure."
        needed = f"{aside} {needed}"
    items = html.counted(study.responses.count(judged), "item")
    html.lead(f"{rated:,} of {items} have gold.", needed)
    if gold and (audited := audit.gold.get(task.criterion)):
        alpha = html.Tile.of_metric("human_alpha", audited.metrics["human_alpha"])
        html.tiles(
            [
                html.Tile("Rated twice", f"{study.responses.count(gold.raters.counts > 1):,}"),
                alpha,
                html.Tile("To settle", f"{len(disputed(study, task)):,}"),
            ]
        )
    if len(table := ratings.progress(study, task)):
        html.table(table)
        read, name = view.listed.reader(), f"{file_stem(study.name)}-ratings"
        html.download_table("Download the ratings", name, lambda: ratings.ratings_table(read()))
