from judgeviz.analysis.systems.means import can_be_averaged
from judgeviz.study.responses import has_text
from judgeviz.ui.fix import apply, cheapest, means, sliders, training, tuner
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
idle = []
if not can_be_averaged(view.study, view.conditions[0]):
    idle.append("Corrected mean")
if not has_text(view.study):
    idle.append("Training")
parts = {
    "Try a fix": sliders.show_fix,
    "Tuner": tuner.show_tuner,
    "Cheapest": cheapest.show_cheapest,
    "Apply a recipe": apply.show_applying,
    "Corrected mean": means.show_means,
    "Training": training.show_training,
}
show_chosen_part(view, parts, idle=idle, advanced=["Training"])
