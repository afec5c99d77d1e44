from judgeviz.ui import compare
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
side_by_side, over_time = {"Side by side": compare.show_pair}, {"Over time": compare.show_timeline}
if compare.has_one_judge(view):
    show_chosen_part(view, over_time | side_by_side)
elif compare.has_history(view):
    show_chosen_part(view, side_by_side | over_time)
else:
    compare.show_pair(view)
