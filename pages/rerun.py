from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.rerun.form import keep_form_for
from judgeviz.ui.rerun.improve import show_improve
from judgeviz.ui.rerun.settings import show_settings
from judgeviz.ui.view import open_page

view = open_page(needs_conditions=False)
keep_form_for(view.listed.label)
show_chosen_part(
    view, {"Other settings": show_settings, "Improve the prompt": show_improve}, waits=False
)
