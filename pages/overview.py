from judgeviz.analysis.notices import notices_on
from judgeviz.ui import html, overview
from judgeviz.ui.ranking import show_ranking
from judgeviz.ui.view import open_page

view = open_page()
overview.invite(view)
audit = view.audit()
overview.show_verdict(audit)
chosen = overview.show_judge(view, audit)
overview.show_grid(view, audit, chosen)
overview.show_criteria(view, chosen)
show_ranking(view, audit)
html.data_notes([notice.message for notice in notices_on(view.study)])
