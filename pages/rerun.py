from judgeviz.ui.access import require_editor
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.rerun.check import show_check
from judgeviz.ui.rerun.improve import show_improve
from judgeviz.ui.rerun.settings import show_settings
from judgeviz.ui.rerun.state import CHECK, SETTINGS, keep_form_for
from judgeviz.ui.view import open_page

view = open_page(needs_conditions=False)
require_editor()
keep_form_for(view.listed.label)
parts = {CHECK: show_check, SETTINGS: show_settings, "Improve the prompt": show_improve}
show_chosen_part(view, parts, waits=False)
