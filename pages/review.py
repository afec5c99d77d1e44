import streamlit as st

from judgeviz.ui.review.meeting import offer_report, offer_to_conclude, show_conclusion
from judgeviz.ui.review.pins import show_pins
from judgeviz.ui.review.presenter import offer_to_present, present, presenting
from judgeviz.ui.view import open_page

view = open_page(needs_conditions=False)
review = view.listed.review()
if presenting(review):
    present(review)
    st.stop()
show_conclusion(review)
with st.container(horizontal=True):
    offer_to_present(review)
    offer_to_conclude(view)
    offer_report(view)
show_pins(view.listed, review)
