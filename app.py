import streamlit as st

from judgeviz.startup import first_imports

with first_imports():
    from judgeviz.ui.access import allow_hosts
    from judgeviz.ui.shell import MIDDLEWARE, check_before_serving, lifespan, run_current_page

# `streamlit run` imports this file to serve `app`, and then runs it for every redraw.
app = st.App(__file__, middleware=MIDDLEWARE, lifespan=lifespan)

if __name__ == "__main__":
    run_current_page()
else:
    check_before_serving()
    allow_hosts()
