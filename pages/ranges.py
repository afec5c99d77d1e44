from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.ranges.judges import show_alignment, show_guides
from judgeviz.ui.ranges.levels import show_option_order, show_sweep
from judgeviz.ui.ranges.width import show_width_and_shift
from judgeviz.ui.view import open_page

show_chosen_part(
    open_page(),
    {
        "Width and shift": show_width_and_shift,
        "Base and instruct": show_alignment,
        "Without gold": show_guides,
        "Number of levels": show_sweep,
        "Option order": show_option_order,
    },
)
