"""Headless Chromium and Firefox, for pages from files or from loopback. They reach no network."""

import contextlib
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import CHECKOUT, TIME_LIMIT_S
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = [
    "--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-default-apps", "--disable-extensions", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1", "dom.push.enabled": False,
    "toolkit.telemetry.enabled": False, "toolkit.telemetry.unified": False,
    "datareporting.policy.dataSubmissionEnabled": False, "datareporting.usage.uploadEnabled": False,
    "datareporting.healthreport.uploadEnabled": False, "app.normandy.enabled": False,
    "app.update.enabled": False, "extensions.update.enabled": False,
    "browser.region.update.enabled": False, "browser.region.network.url": "",
    "browser.safebrowsing.update.enabled": False, "media.gmp-manager.updateEnabled": False,
    "devtools.console.stdout.content": True,
}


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
            resize(driver, width, height)
            yield driver
        finally:
            driver.quit()


@contextlib.contextmanager
def firefox(width=1280, height=800):
    geckodriver = subprocess.check_output([CHECKOUT / "scripts/install-firefox"], text=True).strip()
    if not geckodriver:
        pytest.skip("needs geckodriver, or micromamba to fetch it")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        options = webdriver.FirefoxOptions()
        options.binary_location = "/usr/bin/firefox-esr"
        options.ignore_local_proxy_environment_variables()
        options.add_argument("-headless")
        for name, value in FIREFOX_PREFERENCES.items():
            options.set_preference(name, value)
        service = FirefoxService(geckodriver, log_path=f"{home}/log",
                                 service_args=["--allow-system-access"],
                                 env={**os.environ, "HOME": home,
                                      "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"})
        driver = webdriver.Firefox(service=service, options=options)
        try:
            with open(f"{home}/log", errors="replace") as driver.unread_log:
                driver.set_window_size(width + 100, height + 300)
                resize(driver, width, height)
                yield driver
        finally:
            driver.quit()


# For a fixture's `params`.
BROWSERS = [chromium, pytest.param(firefox, marks=pytest.mark.peers)]


def resize(driver, width, height):
    """Sets the size of the page itself."""
    if driver.name != "firefox":
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
    else:
        # Its window cannot be narrower than 500 pixels, so the page's own box is sized.
        with driver.context(driver.CONTEXT_CHROME):
            driver.execute_script("Object.assign(gBrowser.selectedBrowser.style, arguments[0])", {
                "width": f"{width}px", "height": f"{height}px"})
    wait_for(driver, f"innerWidth === {width} && innerHeight === {height}")


def wait_for(driver, expression):
    """The JavaScript expression's value, once it is true."""
    return WebDriverWait(driver, TIME_LIMIT_S, 0.02).until(
        lambda _: driver.execute_script(f"return {expression}"))


def errors(driver):
    """What the page has thrown, or was forbidden to do, since the last call."""
    if driver.name == "firefox":
        return re.findall(r"JavaScript error: (?:file|http):.*", driver.unread_log.read())
    return [entry["message"] for entry in driver.get_log("browser") if entry["level"] == "SEVERE"]


def open_page(driver, path):
    """Opens one of truestack's pages, by path or address, and waits until it is drawn."""
    address = path if "://" in str(path) else Path(path).resolve().as_uri()
    # Or the browser would take it for a step within the page that is open.
    if "#" in address:
        driver.get("about:blank")
    driver.get(address)
    wait_until_drawn(driver)


def wait_until_drawn(driver):
    assert wait_for(driver, "document.body?.dataset.state") == "ready", errors(driver)
