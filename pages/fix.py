from judgeviz.ui.fix import apply, cheapest, means, sliders, training, tuner
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

show_chosen_part(
    open_page(),
    {
        "Try a fix": sliders.show_fix,
        "Tuner": tuner.show_tuner,
        "Cheapest": cheapest.show_cheapest,
        "Apply a recipe": apply.show_applying,
        "Corrected mean": means.show_means,
        "Training": training.show_training,
    },
)
