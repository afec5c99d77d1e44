from judgeviz.ui.label.link import show_raters_page
from judgeviz.ui.navigation import enter_through_app

enter_through_app()
show_raters_page()
