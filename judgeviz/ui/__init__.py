"""The Streamlit parts: those that pages share, and a folder or a file for each page."""
