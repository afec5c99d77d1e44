from judgeviz.ui import html
from judgeviz.ui.overview import show_findings, show_grid, show_ranking, show_verdict
from judgeviz.ui.view import open_page

view = open_page()
audit = view.audit()
show_verdict(view, audit)
html.data_notes(audit.warnings)
show_findings(view, audit)
show_grid(view, audit)
show_ranking(view, audit)
