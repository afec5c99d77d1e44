"""This machine's speed. Measuring it takes seconds, so the form is drawn and usable meanwhile."""

import math
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import streamlit as st

from judgeviz.judges.connect import has_local_extra
from judgeviz.judges.estimate import Device, find_device

UNMEASURED = Device("cpu", math.inf, 0)


@contextmanager
def this_machine() -> Iterator[Device | None]:
    """What is drawn for an unmeasured device is drawn again once it is measured."""
    probe = _probe()
    if probe.done() or not has_local_extra():
        yield probe.result()
        return
    yield UNMEASURED
    probe.result()
    st.rerun()


@st.cache_resource(show_spinner=False)
def _probe() -> Future[Device | None]:
    return ThreadPoolExecutor(1).submit(find_device)
