"""Fixtures that run Chromium and Graphviz. Their tests skip if one is missing, or fail in CI."""

import os
import shutil
import subprocess

import pytest


def require_executable(name):
    if path := shutil.which(name):
        return path
    fail_or_skip = pytest.fail if os.environ.get("CI") else pytest.skip
    fail_or_skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def browser():
    executable_path = require_executable("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=executable_path, args=["--disable-background-networking"]
        )
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def browser_page(browser):
    return browser.new_page(viewport={"width": 1280, "height": 720}, offline=True)


@pytest.fixture
def open_document(browser_page, tmp_path):
    """A function that opens a document in Chromium.

    The test fails if the document raises an error, logs a message or requests a resource.
    """
    errors = []

    def record_request(request):
        if not request.is_navigation_request():
            errors.append(request.url)

    listeners = {
        "pageerror": lambda error: errors.append(error),
        "console": lambda message: errors.append(message.text),
        "request": record_request,
    }

    def write_and_open(content, suffix=".html"):
        path = tmp_path / f"diagram{suffix}"
        path.write_text(content, "utf-8")
        browser_page.goto(path.as_uri())
        return browser_page

    for event, listener in listeners.items():
        browser_page.on(event, listener)
    yield write_and_open
    for event, listener in listeners.items():
        browser_page.remove_listener(event, listener)
    assert not errors


@pytest.fixture
def run_graphviz():
    """A function that converts DOT source to SVG, and fails on any warning."""
    executable_path = require_executable("dot")

    def convert_to_svg(source):
        process = subprocess.run(
            [executable_path, "-Tsvg"], input=source.encode(), capture_output=True
        )
        assert (process.returncode, process.stderr) == (0, b"")
        return process.stdout.decode()

    return convert_to_svg
