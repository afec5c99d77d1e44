import streamlit as st

from judgeviz.analysis.ranges.orders import option_probes
from judgeviz.ui import html, ranges
from judgeviz.ui.navigation import page_file
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import only_verdicts, open_page

view = open_page()
if only_verdicts(view.study):
    if option_probes(view.study, view.conditions):
        ranges.show_option_order(view)
        st.stop()
    html.lead(
        "This page is for grades, such as 1-5, and this study has only verdicts.",
        "The Errors page shows what sways them.",
    )
    st.page_link(
        page_file("errors"), label="See where a judge is wrong", icon=":material/troubleshoot:"
    )
    st.stop()
show_chosen_part(
    view,
    {
        "Width and shift": ranges.show_width_and_shift,
        "Base and instruct": ranges.show_alignment,
        "Number of levels": ranges.show_sweep,
        "Option order": ranges.show_option_order,
        "Kurtosis guide": ranges.show_kurtosis_guide,
    },
)
