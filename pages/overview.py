from judgeviz.ui import html
from judgeviz.ui.overview.grid import show_grid
from judgeviz.ui.overview.ranking import show_ranking
from judgeviz.ui.overview.verdict import show_findings, show_verdict
from judgeviz.ui.view import open_page

view = open_page()
audit = view.audit()
show_verdict(view, audit)
html.data_notes(audit.warnings)
show_findings(audit)
show_grid(view, audit)
show_ranking(view, audit)
