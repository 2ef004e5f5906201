"""Tomcat hangs in two common ways, and one finding names the cause."""
import contextlib

import pytest

from harness import debugger, findings, servers
from harness.waiting import wait_until

WORKERS = 200
CONNECTIONS = 10
QUEUED = 20


@pytest.fixture
def shop(jdk):
    with contextlib.ExitStack() as stack:
        yield servers.Shop(jdk, stack)


def stacks_in(shop, *methods):
    """How many of jcmd's stacks have all of these."""
    stacks = shop.tomcat.jcmd("Thread.print").split("\n\n")
    return sum(all(method in stack for method in methods) for stack in stacks)


def wait_for_stacks(shop, count, *methods):
    wait_until(lambda: stacks_in(shop, *methods) == count, f"{count} threads are in {methods}", 0.1)


def start_slow_queries(shop, path, count):
    shop.send(path, count)
    wait_for_stacks(shop, count, "Shop.report", "executeQuery", "SocketDispatcher.read0")


def only_alarms(shop):
    """The one alarm of a live dump, and that of a held one."""
    queued = f"{QUEUED} tasks are queued"
    wait_until(lambda: queued in findings.describe(debugger.dump(shop.tomcat)), queued, 0.1)
    held = debugger.commands(shop.tomcat, "pause", "stack --format json")
    for dump in debugger.dump(shop.tomcat), *debugger.json_lines(held):
        assert len(findings.alarms(dump)) == 1, findings.describe(dump)
        assert f"all {WORKERS} workers of" in findings.text(dump["findings"][0])
        yield dump["findings"][0]


def test_slow_queries_have_taken_every_connection(shop):
    waiters = WORKERS - CONNECTIONS
    start_slow_queries(shop, "/report", CONNECTIONS)
    shop.send("/orders", waiters + QUEUED)
    wait_for_stacks(shop, waiters, "HikariPool.getConnection", "LockSupport.parkNanos")
    for finding in only_alarms(shop):
        summary = finding["summary"]
        assert summary.startswith(f"{waiters} threads wait ")
        assert "HikariPool.getConnection" in summary
        assert f"{CONNECTIONS} others are reading from 127.0.0.1:{shop.database_port}" in summary
        assert "testapps.Shop.report" in findings.text(finding)
        assert len(set(finding["threads"])) == WORKERS


def test_every_worker_is_behind_one_monitor(shop):
    start_slow_queries(shop, "/refresh", 1)
    shop.send("/prices", WORKERS - 1 + QUEUED)
    wait_for_stacks(shop, WORKERS - 1, "Prices.lookUp", "waiting to lock")
    for finding in only_alarms(shop):
        summary = finding["summary"]
        assert summary.startswith(f"{WORKERS - 1} threads wait for the monitor of ")
        assert "testapps.Shop$Prices.lookUp" in summary
        assert f"which is reading from 127.0.0.1:{shop.database_port}" in summary
        assert "testapps.Shop$Prices.refresh" in findings.text(finding)
        assert len(set(finding["threads"])) == WORKERS
