"""Puts the output of the READMEs' and the tutorial's commands, and a picture, into the docs.

Run from the checkout, with chromium on the PATH:  python docs/refresh.py
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent
# A command, and perhaps a block for its output, up to the line that starts with a given word.
COMMAND = re.compile(r"(```sh\nascendsim (.*)\n```\n)(?:(\n```text up to (\w+)\n)(?s:.*?)```\n)?")
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def output_of(arguments, stop, folder):
    output = subprocess.check_output(
        [sys.executable, "-m", "ascendsim", *shlex.split(arguments)],
        cwd=folder,
        env=os.environ | {"COLUMNS": "80"},
        encoding="utf-8",
    )
    return output.split(f"\n{stop}")[0]


def with_output(match, folder):
    command, arguments, opening, stop = match.groups()
    shown = output_of(arguments, stop, folder)
    return f"{command}{opening}{shown}```\n" if opening else command


def refresh_readmes():
    """Both READMEs show the output of the first command."""
    texts = {page: page.read_text(encoding="utf-8") for page in DOCS.parent.glob("README*.md")}
    arguments = re.search(r"bin/ascendsim (.*)", texts[DOCS.parent / "README.md"])[1]
    block = f"```text\n{output_of(arguments, 'Core', DOCS.parent)}...\n```"
    for page, text in texts.items():
        page.write_text(re.sub(r"(?s)```text\n.*?```", lambda _: block, text), encoding="utf-8")


def photograph(page, picture):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tab = browser.new_page(viewport={"width": 1200, "height": 900})
        tab.goto(page.as_uri())
        tab.wait_for_selector("body[data-drawn]")
        tab.locator("canvas").focus()
        for key in [*"w" * 5, *["ArrowDown"] * 3]:
            tab.keyboard.press(key)
        tab.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
        box = tab.locator(".timeline").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1200, "height": box["y"] + box["height"] + 8}
        tab.screenshot(path=picture, full_page=True, clip=clip)


def main():
    refresh_readmes()
    tutorial = DOCS / "tutorial.md"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernels").symlink_to(DOCS.parent / "kernels")
        text = COMMAND.sub(lambda x: with_output(x, folder), tutorial.read_text(encoding="utf-8"))
        tutorial.write_text(text, encoding="utf-8")
        photograph(Path(folder, "report.html"), DOCS / "images" / "report.png")


if __name__ == "__main__":
    main()
