from judgeviz.ui import html, overview
from judgeviz.ui.view import open_page

view = open_page()
overview.invite(view)
audit = view.audit()
overview.show_verdict(view, audit)
overview.show_worst_findings(audit)
overview.show_grid(view, audit)
overview.show_other_findings(view, audit)
html.data_notes(audit.warnings)
overview.show_ranking(view, audit)
