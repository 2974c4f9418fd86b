"""`AppTest` cannot run an `st.App`, so it runs this."""

from streamlit_app import main

main()
