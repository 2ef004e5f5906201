"""`memory` explains Tomcat as it comes, under load."""
import contextlib

from harness import findings, footprints, servers


def test_nearly_all_is_explained(jdk):
    with contextlib.ExitStack() as stack:
        shop = servers.Shop(jdk, stack)
        with shop.loaded():
            reports = [footprints.report(shop.tomcat) for _ in range(10)]
        with shop.tomcat.stopped():
            reports.append(footprints.report(shop.tomcat))
            total = footprints.kernel_total(shop.tomcat.pid)
    assert abs(reports[-1]["resident"] - total) <= 128 * footprints.KIB
    for found in reports:
        assert footprints.unattributed(found) < found["resident"] / 20
        assert not findings.alarms(found)
    assert any(name.endswith("-exec-*") and row["count"] >= 10
               for name, row in footprints.rows(reports[-1], "thread_stacks").items())
