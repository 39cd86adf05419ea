import shutil

import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def show(browser, folder):
    """Opens a page. It may log no error, and ask for nothing but its own file."""
    tab = browser.new_page(viewport={"width": 1280, "height": 1000})
    file, complaints = folder / "shown.html", []
    tab.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.on("request", lambda each: each.url == file.as_uri() or complaints.append(each.url))

    def open_page(text):
        file.write_text(text, encoding="utf-8")
        tab.goto(file.as_uri())
        if "dataset.drawn" in text and not text.startswith("<iframe"):
            tab.wait_for_selector("body[data-drawn]")
        return tab

    yield open_page
    tab.close()
    assert complaints == []
