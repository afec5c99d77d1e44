from judgeviz.ui.shell import run_current_page

run_current_page()
