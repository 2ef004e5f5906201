"""The short form of `make false-alarms`."""
import pytest

from harness import alarms

DUMPS = 20


@pytest.mark.parametrize("targets", [alarms.tomcat_targets, alarms.zookeeper_targets])
def test_no_false_alarm(jdk, targets):
    tallies = {target.name: alarms.measure(target, DUMPS) for target in targets(jdk)}
    assert {tally.dumps for tally in tallies.values()} == {DUMPS}
    assert not {name: tally.false_alarms for name, tally in tallies.items() if tally.false_alarms}
