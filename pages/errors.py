from functools import partial

from judgeviz.ui import errors
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
judge = errors.say_what_is_wrong(view)
parts = errors.parts_for(view, judge)
show_chosen_part(view, {title: partial(part, judge=judge) for title, part in parts.items()})
