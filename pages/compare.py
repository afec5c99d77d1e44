from judgeviz.study.periods import periods_of
from judgeviz.ui import compare
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
if periods_of(view.study):
    parts = {"Side by side": compare.show_pair, "Over time": compare.show_timeline}
    # With one judge there is nothing in the study to set it beside, and time comes first.
    show_chosen_part(view, dict(reversed(parts.items())) if compare.has_one_judge(view) else parts)
else:
    compare.show_pair(view)
