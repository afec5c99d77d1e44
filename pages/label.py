from judgeviz.ui.label import organise, rate, start
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
start.choose_period(view)
start.require_saved_study(view)
parts = {
    "Rate": rate.show_rating,
    "Progress": organise.show_progress,
    "Settle": organise.show_disputes,
}
show_chosen_part(view, parts, waits=False)
