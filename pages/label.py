from judgeviz.ui.label import progress, settle, setup
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
among = setup.choose_items(view)
setup.require_saved_study(view, among)
parts = {
    "Rate": lambda view: setup.show_organisers_rating(view, among),
    "Set up": lambda view: setup.show_setup(view, among),
    "Progress": progress.show_progress,
    "Settle": lambda view: settle.show_disputes(view, among),
}
show_chosen_part(view, parts, waits=False)
