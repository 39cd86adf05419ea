"""The HTML page in Chromium, loaded from a file."""

import shutil
from dataclasses import replace

import pytest

import ascendsim
from ascendsim import asc
from ascendsim.views.html import page
from tests.explain.support import streamed, timed
from tests.support import ub

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = "</script><b id=marked>&amp;"
TIMELINE = "document.querySelector('[data-chart=timeline]')"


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
def show(browser, tmp_path):
    """Opens a page. It may log no error, and ask for nothing but its own file."""
    tab, file, complaints = browser.new_page(), tmp_path / "page.html", []
    tab.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.on("request", lambda each: each.url == file.as_uri() or complaints.append(each.url))

    def open_page(text):
        file.write_text(text, encoding="utf-8")
        tab.goto(file.as_uri())
        return tab

    yield open_page
    tab.close()
    assert complaints == []


def test_a_big_matmul_is_small_and_its_timeline_zooms(show):
    launch = ascendsim.estimate("matmul", m=4096, n=4096, k=4096, explain=True)
    text = page([[launch]])
    assert len(text.encode()) < 10e6
    tab = show(text)
    tab.wait_for_selector("body[data-drawn]")
    assert tab.locator(".chart .cartesianlayer").count() == 5
    assert "flag_wait" in tab.locator("[data-chart=timeline] .legend").text_content()
    boxes = [chart.bounding_box() for chart in tab.locator(".chart > div > div").all()]
    assert all(box["y"] >= boxes[0]["y"] + boxes[0]["height"] for box in boxes[1:])

    def window():
        start, end = tab.evaluate(f"{TIMELINE}.layout.xaxis.range")
        return end - start

    assert window() == pytest.approx(launch.time_us)
    area = tab.locator("[data-chart=timeline] .nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    tab.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + 40)
    tab.mouse.down()
    tab.mouse.move(box["x"] + box["width"] * 0.52, box["y"] + 40, steps=3)
    tab.mouse.up()
    # Close up, single instructions take the place of the summed columns.
    tab.wait_for_function(f"() => {TIMELINE}.data[0].text.some(x => /^mmad.*\\d cycles/.test(x))")
    assert window() == pytest.approx(launch.time_us * 0.02, 0.1)
    tab.wait_for_timeout(400)  # or the drag counts as the first click
    area.dblclick()
    tab.wait_for_function(f"() => {TIMELINE}.layout.xaxis.range[0] === 0")
    assert window() == pytest.approx(launch.time_us)


def test_names_and_source_stay_text(show):
    def marked():
        asc.duplicate(ub(asc.float16, 0, 64), 1, 128)  # </script><b id=marked>&amp;

    launch = replace(timed(marked), kernel=MARKUP)
    tab = show(page([[launch]]))
    tab.wait_for_selector("body[data-drawn]")
    tab.evaluate(f"Plotly.Fx.hover({TIMELINE}, [{{curveNumber: 0, pointNumber: 1}}])")
    for place in ("h1", ".warning", ".source", "[data-chart=timeline] .hovertext"):
        assert MARKUP in tab.locator(place).text_content()
    assert tab.locator("#marked").count() == 0


def test_the_notebook_view_draws_in_its_frame(show):
    launch = streamed(buffers=1)
    frame = show(launch._repr_html_()).frame_locator("iframe")
    frame.locator("body[data-drawn]").wait_for()
    assert "Double-buffer x_ub" in " ".join(frame.locator(".advice").all_text_contents())
    assert frame.locator(".banks tr").count() == 1 + 3
