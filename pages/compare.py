from judgeviz.ui import compare
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
if "time" in view.study.decisions:
    show_chosen_part(view, {"Side by side": compare.show_pair, "Over time": compare.show_timeline})
else:
    compare.show_pair(view)
