import threading

import pytest

from oxy_nb.run import Run


def test_stop_cancels_work_whose_thread_is_only_just_starting(monkeypatch):
    start = threading.Thread.start

    def interrupted(thread):
        start(thread)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    run = Run()
    with pytest.raises(KeyboardInterrupt):
        run.execute(lambda run: run.cancellation.sleep(60))
    assert run.cancellation.cancelled
