from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.reliability import agreement, runs
from judgeviz.ui.view import open_page

view = open_page()
parts = {
    "With itself": agreement.show_self_agreement,
    "With others": agreement.show_with_others,
    "How many runs": runs.show_votes,
    "Temperature": runs.show_temperature,
    "Items that flip": agreement.show_flips,
}
idle = []
if not agreement.repeated(view):
    parts = {"With others": agreement.show_with_others} | parts
    idle = ["Items that flip"]
    if not view.study.probabilities:
        idle += ["How many runs"] + ["Temperature"] * (
            len({c.temperature for c in view.conditions}) < 2
        )
if len(view.diagnosis.pairs()):
    parts = {"Order of a pair": agreement.show_pair_order} | parts
show_chosen_part(view, parts, idle=idle)
