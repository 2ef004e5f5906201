"""A page that has been opened in the browser."""
import json
from pathlib import Path
from typing import Any

from selenium.webdriver import ActionChains


class Page:
    def __init__(self, browser: Any, path: Path) -> None:
        self.browser = browser
        browser.get(path.as_uri())
        self.data = json.loads(self.one("#data").get_attribute("textContent"))

    def all(self, selector: str) -> Any:
        return self.browser.find_elements("css selector", selector)

    def one(self, selector: str) -> Any:
        return self.all(selector)[0]

    def texts(self, selector: str) -> Any:
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)",
            selector)

    def press(self, *keys: str) -> Any:
        """What then has the focus."""
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()
        return self.browser.switch_to.active_element

    def assert_clean(self) -> None:
        """It has logged no error, and asked for no other file."""
        assert self.browser.get_log("browser") == []
        assert self.browser.execute_script("return performance.getEntriesByType('resource')") == []
