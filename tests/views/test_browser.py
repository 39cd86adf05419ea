"""The HTML pages in Chromium, loaded from a file."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import ascendsim
from ascendsim import asc
from ascendsim.isa.instruction import Pipe
from ascendsim.timing.steps import Cause
from ascendsim.views.html import page
from ascendsim.views.selection import span_name
from tests.api.matmul.test_mixed import arguments, leaky_matmul
from tests.cpp import support as cpp
from tests.explain.support import streamed, timed
from tests.support import ub
from tests.views.support import invoke

expect.set_options(timeout=30_000)

MARKUP = "</script><b id=marked>&amp;"
SCRIPT = """
import numpy as np
from ascendsim import asc

@asc.jit
def fill(count):
    asc.duplicate(asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8192), 1.0, count)

for turn in range(1, 15):
    fill[1](512 * turn)
assert turn == 0, "结果不对 <b id=marked>"
"""


class Canvas:
    """The timeline of the launch that a tab shows."""

    def __init__(self, tab):
        self.tab, self.root = tab, tab.locator(".launch:not([hidden]) .timeline")
        self.element = self.root.locator("canvas")
        self.root.evaluate("x => { x.scrollIntoView(); return new Promise(requestAnimationFrame) }")

    @property
    def view(self):
        return self.element.evaluate("x => [+x.dataset.from, +x.dataset.to]")

    @property
    def span(self):
        start, end = self.view
        return end - start

    def point_at(self, lane, cycle, height=0.5):
        row = self.root.locator(f"[data-lane='{lane.core.name} {lane.pipe.name}']").bounding_box()
        box, (start, end) = self.element.bounding_box(), self.view
        x = box["x"] + box["width"] * (cycle - start) / (end - start)
        self.tab.mouse.move(x, row["y"] + row["height"] * height)

    def click_on(self, lane, span):
        self.point_at(lane, (span.start + span.end) / 2)
        self.tab.mouse.down()
        self.tab.mouse.up()

    def press(self, *keys):
        self.element.focus()
        for key in keys:
            self.tab.keyboard.press(key)

    def choose(self, core, *modifiers):
        self.root.get_by_role("button", name=core.name, exact=True).click(modifiers=list(modifiers))
        self.root.locator(f"[data-lane='{core.name} S']").wait_for()

    def says(self, part):
        return " ".join(self.root.locator(part).inner_text().split())


def check_hovering(canvas, launch, core, points):
    """Anywhere on a bar, the tooltip has what the engine recorded for it."""
    rng, (start, end) = random.Random(0), canvas.view
    pixel, clock = (end - start) / 1000, launch.timeline.soc.clock_mhz
    for lane in core.lanes.values():
        visible = [x for x in lane.spans() if min(x.end, end) - max(x.start, start) > 3 * pixel]
        for span in rng.choices(visible, k=points) if visible else ():
            cycle = rng.uniform(max(span.start, start) + pixel, min(span.end, end) - pixel)
            canvas.point_at(lane, cycle, rng.uniform(0.1, 0.9))
            text, i = canvas.says(".tooltip"), span.place
            is_plain = span.cause or lane.pipe is Pipe.S
            first, last = span[:2] if is_plain else lane.whole(i)
            assert text.startswith(span_name(lane, span, launch.dialect))
            assert f"{core.name}, {lane.pipe.name} (" in text
            assert f"Start cycle {first:,} ({first / clock:,.3f} µs)" in text
            assert f"Duration {last - first:,} cycle" in text
            assert f":{lane.site(i).line} " in text
            for cause, cycles in () if is_plain else lane.lost(i):
                assert (f"{cause}, {cycles:,} cycle" in text) == (cycles > 0)


def test_any_core_of_a_big_matmul_can_be_read_bar_by_bar(show):
    launch = ascendsim.estimate("matmul", m=4096, n=4096, k=4096, explain=True)
    text = page([[launch]])
    assert len(text.encode()) < 2e6
    canvas = Canvas(show(text))
    assert canvas.root.locator(".cores button:enabled").count() == len(launch.cores)
    last = max(launch.cores, key=lambda core: core["end_cycle"])["name"]
    assert canvas.root.locator(f"[data-lane='{last} M']").count() == 1
    core = launch.timeline.cores[13]
    canvas.choose(core)
    assert canvas.root.locator(".names .core").count() == 1
    canvas.press(*"w" * 12)
    assert canvas.span == pytest.approx(launch.cycles / 1.5**12)
    check_hovering(canvas, launch, core, points=5)


def test_the_mouse_and_the_keys_pan_zoom_and_select(show):
    launch = streamed(blocks=8, buffers=1, gap=0)
    canvas = Canvas(tab := show(page([[launch]])))
    core = launch.timeline.cores[3]
    canvas.choose(core)
    check_hovering(canvas, launch, core, points=3)
    vector, box = core.lanes[Pipe.V], canvas.element.bounding_box()

    def drag(start, end):
        canvas.point_at(vector, start)
        tab.mouse.down()
        canvas.point_at(vector, end)
        tab.mouse.up()

    near = pytest.approx
    pixel = launch.cycles / box["width"]
    drag(4000, 6000)  # with all in view, there is nowhere to pan
    assert canvas.view == near([4000, 6000], abs=pixel)
    drag(5000, 4500)
    assert canvas.view == near([4500, 6500], abs=2 * pixel)
    tab.mouse.wheel(0, -100)
    tab.wait_for_function(
        "x => x.dataset.to - x.dataset.from < 1400", arg=canvas.element.element_handle()
    )
    start, end = canvas.view
    canvas.press("d", "d", "a")
    assert canvas.view == near([start + (end - start) / 5, end + (end - start) / 5])
    canvas.press("0")
    assert canvas.view == [0, launch.cycles]

    spans = list(vector.spans())
    canvas.click_on(vector, spans[1])
    canvas.press("ArrowRight", "ArrowRight", "ArrowLeft", "f")
    assert f"Start cycle {spans[2].start:,} " in canvas.says(".selection")
    assert canvas.span == near(2 * (spans[2].end - spans[2].start))
    canvas.press("ArrowDown")
    assert "aiv3, MTE2" in canvas.says(".selection")
    canvas.press("]")
    expect(canvas.root.locator(".names .core")).to_have_text(re.compile("aiv4"))


def test_a_wait_leads_to_the_set_on_another_core(show):
    launch = timed(leaky_matmul, *arguments(), blocks=2)
    canvas = Canvas(show(page([[launch]])))
    lane = launch.timeline.cores[1].scalar
    waits = [span for span in lane.spans() if span.cause is Cause.CROSS_CORE]
    wait = max(waits, key=lambda span: span.end - span.start)
    setter, i = launch.timeline.releaser(lane, wait.place)
    canvas.choose(lane.core)
    canvas.click_on(lane, wait)
    where = f"{setter.core.name}, {setter.pipe.name}"
    assert f"Released by signal on {where}, at cycle {setter.drained(i):,}" in canvas.says(
        ".selection"
    )
    canvas.press("r")
    expect(canvas.root.locator(".selection dd").first).to_contain_text(where)


def test_a_cpp_bar_leads_to_its_line_in_a_header_and_a_caller_leads_back(show):
    x = np.ones(15360, np.float32)
    kernels = ascendsim.load(cpp.HERE / "reports.cpp")
    launch = cpp.launch(kernels.sum, x, x.copy(), x.size, True, explain=True, timeline=True)
    canvas = Canvas(tab := show(page([[launch]])))
    check_hovering(canvas, launch, launch.timeline.cores[0], points=1)
    loads = launch.timeline.cores[0].lanes[Pipe.MTE2]
    first, second = (span for span in loads.spans() if not span.cause)
    canvas.click_on(loads, second)
    assert re.search(
        "DataCopy.* tiles.h:10 .*Called from reports.cpp:21", canvas.says(".selection")
    )
    canvas.press("Enter")
    line = tab.locator(".source [aria-current]")
    expect(line).to_be_in_viewport()
    assert "DataCopy" in line.inner_text()
    tab.locator(".source[data-file$='reports.cpp'] [data-line='20'] button").click()
    expect(canvas.root.locator(".selection")).to_contain_text(f"cycle {first.start:,} ")
    expect(canvas.element).to_be_in_viewport()


def test_a_failed_script_opens_with_its_line_and_every_launch_can_be_chosen(show, folder):
    (folder / "k.py").write_text(SCRIPT, encoding="utf-8")
    invoke("run k.py --html p.html", status=1)
    tab = show((folder / "p.html").read_text(encoding="utf-8"))
    opening = tab.locator("main > *").first.inner_text()
    assert opening.startswith("k.py failed its own check after launch 14")
    assert all(x in opening for x in ("k.py:11", "AssertionError: 结果不对 <b id=marked>"))
    rows = tab.locator(".launches tbody tr")
    assert rows.count() == 14
    rows.nth(1).click()  # the shortest launches are packed
    expect(tab.locator("h1:visible").last).to_contain_text("#2 fill")
    tab.locator("[data-lane='aiv0 V']:visible").wait_for()
    canvas = Canvas(tab)
    canvas.press("ArrowDown", "ArrowDown", "ArrowDown")
    assert "16 repeats" in canvas.says(".selection")
    tab.go_back()
    expect(tab.locator("h1:visible").last).to_contain_text("#1 fill")


def test_every_kind_of_page_fits_and_is_legible_in_both_schemes(show, folder):
    (folder / "k.py").write_text(SCRIPT, encoding="utf-8")
    invoke("run k.py --html run.html --json run.json", status=1)
    chips = "--soc atlas-a2 --soc Ascend950PR --soc 310p"
    invoke(f"estimate matmul --m 128 --n 256 --k 128 {chips} --html chips.html --json chips.json")
    invoke("diff run.json chips.json --html diff.html")
    invoke("tune matmul --m 32 --n 32 --k 64 --jobs 1 --html tune.html")
    (folder / "one.html").write_text(page([[streamed(blocks=48, buffers=1)]]), encoding="utf-8")
    colours = """() => ["backgroundColor", "color"].map(
        (name) => +getComputedStyle(document.body)[name].match(/\\d+/)[0])"""
    overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    for file in ("one", "run", "chips", "diff", "tune"):
        tab = show((folder / f"{file}.html").read_text(encoding="utf-8"))
        assert "`" not in tab.locator("main").inner_text()
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            ground, ink = tab.evaluate(colours)
            assert (ground - ink if scheme == "light" else ink - ground) > 180
            for width in (375, 768, 1280):
                tab.set_viewport_size({"width": width, "height": 800})
                assert tab.evaluate(overflow) == 0, (file, scheme, width)
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.get_by_role("button", name="Copy the default tiling").click()
    expect(tab.get_by_text("Copied")).to_be_visible()
    assert re.fullmatch("--tiling 'base=.*'", tab.evaluate("navigator.clipboard.readText()"))


def test_names_and_source_stay_text(show):
    def marked():
        asc.duplicate(ub(asc.float16, 0, 64), 1, 128)  # 填充 </script><b id=marked>&amp;

    launch = replace(timed(marked), kernel=MARKUP)
    canvas = Canvas(tab := show(page([[launch, launch]])))
    lane = launch.timeline.cores[0].lanes[Pipe.V]
    canvas.click_on(lane, next(lane.spans()))
    for place in ("h1", ".launches", ".card.warning", ".source", ".tooltip", ".selection"):
        assert MARKUP in tab.locator(place).text_content()
    assert "填充" in canvas.says(".tooltip")
    assert tab.locator("#marked").count() == 0


def test_the_notebook_view_draws_in_its_frame(show):
    launch = streamed(buffers=1)
    frame = show(launch._repr_html_()).frame_locator("iframe")
    frame.locator("body[data-drawn]").wait_for()
    assert "Double-buffer x_ub" in " ".join(frame.locator(".advice").all_text_contents())
    assert frame.locator("[data-lane='aiv1 MTE2']").count() == 1
    assert frame.locator(".banks tr").count() == 1 + 3
