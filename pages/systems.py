from judgeviz.ui.systems import show_systems
from judgeviz.ui.view import open_page

show_systems(open_page())
