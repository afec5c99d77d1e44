import streamlit as st

from judgeviz.ui import html
from judgeviz.ui.navigation import page_file
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.ranges.judges import show_alignment, show_guides
from judgeviz.ui.ranges.levels import show_option_order, show_sweep
from judgeviz.ui.ranges.width import show_width_and_shift
from judgeviz.ui.view import only_verdicts, open_page

view = open_page()
if only_verdicts(view.study):
    html.lead(
        "Ranges are for grades, and these are verdicts.", "What sways them is on the Errors page."
    )
    st.page_link(
        page_file("errors"), label="See where a judge is wrong", icon=":material/troubleshoot:"
    )
    st.stop()
show_chosen_part(
    view,
    {
        "Width and shift": show_width_and_shift,
        "Base and instruct": show_alignment,
        "Without gold": show_guides,
        "Number of levels": show_sweep,
        "Option order": show_option_order,
    },
)
