from judgeviz.ui import reliability
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
parts = {
    "Order of a pair": reliability.show_pair_order,
    "With itself": reliability.show_self_agreement,
    "With others": reliability.show_with_others,
    "How many runs": reliability.show_votes,
    "Temperature": reliability.show_temperature,
}
has_runs = bool(reliability.with_runs(view))
if not has_runs:
    parts["With itself"] = parts.pop("With itself")  # Last, as it can only say what it needs.
can_apply = {
    "Order of a pair": reliability.with_both_orders(view),
    "How many runs": has_runs or view.study.probabilities,
    "Temperature": reliability.with_temperatures(view),
}
show_chosen_part(view, parts, idle=[title for title, able in can_apply.items() if not able])
