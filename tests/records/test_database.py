import signal
import time

import pytest

from regimen.records.database import open_database


def test_ctrl_c_during_a_query_is_no_fault():
    def interrupt_a_long_query():
        with open_database() as db:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            db.value("SELECT sum(hash(n)) FROM range(500_000_000) AS numbers(n)")
            time.sleep(60)  # in case the query ends first

    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupt_a_long_query()
    finally:
        signal.signal(signal.SIGALRM, before)
