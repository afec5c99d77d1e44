from judgeviz.ui import reliability, runs
from judgeviz.ui.studying import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
parts = {
    "With itself": reliability.show_self_agreement,
    "With others": reliability.show_with_others,
    "How many runs": runs.show_votes,
    "Temperature": runs.show_temperature,
    "Items that flip": reliability.show_flips,
}
if len(view.diagnosis.pairs()):
    parts["Order of a pair"] = reliability.show_pair_order
show_chosen_part(view, parts)
