from judgeviz.ui import html, overview
from judgeviz.ui.view import open_page

view = open_page()
overview.invite(view)
audit = view.audit()
overview.show_verdict(audit)
overview.show_grid(view, audit)
overview.show_leader(view, audit)
overview.show_findings(view, audit)
html.data_notes(audit.warnings)
overview.show_ranking(view, audit)
