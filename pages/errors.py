from functools import partial

from judgeviz.ui import errors
from judgeviz.ui.parts import show_chosen_part
from judgeviz.ui.view import open_page

view = open_page()
found = errors.say_what_is_wrong(view)
parts = errors.parts_for(view, found)
show_chosen_part(view, {title: partial(part, found=found) for title, part in parts.items()})
