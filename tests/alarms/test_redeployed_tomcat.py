"""Tomcat runs twelve applications with the same classes, and reloads one of them three times."""
from harness import debugger, servers


def heap(jdk, kind):
    with servers.start(jdk, "Redeploying", kind) as jvm:
        (report,) = debugger.json_lines(
            debugger.run("heap", *jvm.target, "--format", "json").stdout)
    return report


def test_only_the_stopped_applications_have_leaked(jdk):
    report = heap(jdk, "leaky")
    (leak,) = report["leaks"]
    # Tomcat adds its JdbcLeakPrevention to the two classes of each.
    assert (leak["kind"], leak["count"], leak["classes"]) == ("class_loaders", 3, 9)
    assert leak["class"] == "org.apache.catalina.loader.ParallelWebappClassLoader"
    assert "java.util.logging" in leak["holder"] and "handlers" in leak["holder"]
    assert "its web application has been stopped" in report["findings"][0]["evidence"][0]


def test_an_application_that_tidies_up_raises_no_alarm(jdk):
    report = heap(jdk, "healthy")
    assert report["leaks"] == []
    assert all(finding["severity"] == "note" for finding in report["findings"])
