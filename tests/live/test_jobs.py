"""The worker that learns in the background."""

import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from needs import needed
from serving import until

from playalike.core.errors import InputError
from playalike.live.takeover import jobs


@pytest.fixture
def worker(monkeypatch):
    needed(hasattr(os, "SCHED_IDLE"), "Linux")
    monkeypatch.setattr(jobs.Worker, "starts_idle", True)
    monkeypatch.setattr(jobs, "NICENESS", 1)
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", 0.2)
    yield (worker := jobs.Worker())
    worker.stop()


def find_process(worker):
    (number,) = worker.start()._processes
    return psutil.Process(number)


def test_an_idle_learner_that_starves_is_replaced_and_its_job_is_done(worker):
    first = find_process(worker)
    assert os.sched_getscheduler(first.pid) == os.SCHED_IDLE
    first.suspend()
    with pytest.raises(InputError, match="has no attribute 'unknown'"):
        worker.do("unknown")
    until(lambda: not first.is_running())
    assert os.sched_getscheduler(find_process(worker).pid) == os.SCHED_BATCH


def test_a_learner_that_gets_its_share_stays_idle_until_it_is_stopped(worker, monkeypatch):
    monkeypatch.setattr(jobs, "STARVED_SHARE", 0)
    first = find_process(worker)
    first.suspend()
    with ThreadPoolExecutor(1) as threads:
        job = threads.submit(worker.do, "unknown")
        with pytest.raises(TimeoutError):
            job.result(3 * jobs.PATIENCE_SECONDS)
        assert find_process(worker) == first
        worker.stop()
        with pytest.raises(jobs.WorkerStoppedError):
            job.result(60)


def test_a_worker_that_has_ended_by_itself_is_followed_by_another_idle_one(worker, monkeypatch):
    monkeypatch.setattr(jobs.Worker, "starts_idle", False)
    pool = worker.start()
    pool._call_queue.put(None)  # As loky tells a worker to end.
    until(lambda: not pool._processes)
    monkeypatch.setattr(jobs.Worker, "starts_idle", True)
    assert os.sched_getscheduler(find_process(worker).pid) == os.SCHED_IDLE
