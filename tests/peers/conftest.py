"""These tests need large programs, so `make test-peers` runs them apart from the others."""
import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

pytest.register_assert_rewrite("harness", "report_page")

from harness import jdks  # noqa: E402


@pytest.fixture(scope="session")
def jdk():
    return jdks.find_jdk("system")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # Root cannot use the sandbox. The rest keep the browser off the network.
    for flag in ["headless=new", "no-sandbox", "window-size=1200,900", "disable-dev-shm-usage",
                 "disable-background-networking", "disable-component-update", "no-proxy-server",
                 "host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE localhost"]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:
        yield browser
