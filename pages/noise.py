from judgeviz.ui import noise
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
show_chosen_part(
    view,
    {
        "Damaged answers": noise.show_responses,
        "Harmless changes": noise.show_harmless,
        "Correction": noise.show_correction,
    },
    idle=[] if noise.with_harmless_changes(view) else ["Correction"],
)
