import math

import streamlit as st


def page_of(total: int, size: int, key: str) -> range:
    """The positions on the chosen page, with a pager if there is more than one."""
    pages = math.ceil(total / size)
    page = st.pagination(pages, key=f"{key} of {pages}") if pages > 1 else 1
    return range((page - 1) * size, min(page * size, total))
