"""Headless Chromium, for pages that are opened from files. It reaches no network."""

import contextlib
import tempfile
from pathlib import Path

from harness import TIME_LIMIT_S
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = [
    "--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-default-apps", "--disable-extensions", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextlib.contextmanager
def chromium(*flags, width=1280, height=800):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        options = webdriver.ChromeOptions()
        options.binary_location = "/usr/bin/chromium"
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        for flag in [*FLAGS, *flags, f"--user-data-dir={home}"]:
            options.add_argument(flag)
        driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        try:
            driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
                "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
            yield driver
        finally:
            driver.quit()


def wait_for(driver, expression):
    """The JavaScript expression's value, once it is true."""
    return WebDriverWait(driver, TIME_LIMIT_S, 0.02).until(
        lambda _: driver.execute_script(f"return {expression}"))


def errors(driver):
    """What the page has thrown, or was forbidden to do, since the last call."""
    return [entry["message"] for entry in driver.get_log("browser") if entry["level"] == "SEVERE"]


def open_page(driver, path):
    """Opens one of truestack's pages and waits until it is drawn."""
    driver.get(Path(path).resolve().as_uri())
    assert wait_for(driver, "document.body.dataset.state") == "ready", errors(driver)
