"""printmdo and printall.

The differences that are meant:
- A trap that led to a recompilation, or that had several reasons, is named. jhsdb gives its bits.
- The methods of printall differ as those of jdis do, so only their titles are compared here.
"""
import re

import pytest

from harness import cores, exhibits

FLAGS = ["-Xbatch", "-XX:TypeProfileLevel=222"]


@pytest.fixture(scope="module")
def hot(jdk):
    with cores.scratch() as directory, cores.small_jvm(jdk, "Profiled", "hot", flags=FLAGS) as jvm:
        yield exhibits.Twins(jdk, cores.kernel_core(jvm, directory / "core", None))


def test_every_profile(hot):
    ((real, ours),) = hot.compare("printmdo -a").values()
    assert re.sub(r"trap\((\w+ recompiled|many)\)", "trap", ours).split("\n") == \
        re.sub(r"trap\((#-?\d+|many)\)", "trap", real).split("\n")
    for kind in ["CounterData", "JumpData", " BranchData", "MultiBranchData", "VirtualCallData",
                 "ReceiverTypeData", "argument types", "return type", "parameter types",
                 "(null seen)", " recompiled) ", "ObjArrayKlass"]:
        assert kind in ours


def test_printall_has_the_same_methods(hot):
    real, ours = (re.findall(r"(0x\w+)\n\nHolder Class\n", text)
                  for text in hot.compare("printall")["printall"])
    assert ours == real and len(real) > 5000
