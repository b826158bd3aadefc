"""Open notebooks in JupyterLab in Chromium, run them, and move their controls with the mouse."""

import argparse
import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
CHROMIUM = os.environ.get("VISION_CHROMIUM") or shutil.which("chromium")
NO_CALLS_HOME = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
LAB_FLAGS = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
LAB_FLAGS += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
LAB_FLAGS += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # or cells out of view do not exist
    "apputils-extension/notification": {"fetchNews": "false"},  # its question would cover a slider
}
ERRORS = '[data-mime-type="application/vnd.jupyter.stderr"]'
FINISHED = ".jp-OutputArea-output >> text=/Finished in|Traceback/"


@contextmanager
def jupyterlab(folder: Path, profile: str) -> Iterator[str]:
    """Serve a copy of the notebooks from an empty folder. Gives an address with {} for a name."""
    for notebook in (ROOT / "notebooks").glob("*.ipynb"):
        shutil.copy(notebook, folder)
    for name, values in SETTINGS.items():
        file = folder / f"config/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    places = {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_RUNTIME_DIR": "live", "VISION_RUNS": "runs"}
    env = os.environ | {name: str(folder / place) for name, place in places.items()}
    env |= {"VISION_PROFILE": profile, "JUPYTER_TOKEN": secrets.token_hex()}
    command = [sys.executable, "-m", "jupyterlab", *LAB_FLAGS]
    with subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL) as server:
        try:
            while not (found := [f.read_text() for f in folder.glob("live/jpserver-*.json")]) or (
                not found[0].endswith("}")
            ):
                assert server.poll() is None, "JupyterLab did not start."
                time.sleep(0.1)
            yield f"{json.loads(found[0])['url']}lab/tree/{{}}.ipynb?token={env['JUPYTER_TOKEN']}"
        finally:
            server.terminate()


@contextmanager
def after_run_all(name: str, profile: str = "smoke") -> Iterator[Page]:
    with (
        TemporaryDirectory() as folder,
        jupyterlab(Path(folder), profile) as address,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=NO_CALLS_HOME)
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.goto(address.format(name))
        page.wait_for_selector("text=| Idle", timeout=90_000)
        page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        page.wait_for_selector(FINISHED, state="attached", timeout=600_000)
        assert not (errors := page.locator(ERRORS).all_inner_texts()), errors
        expect(page.locator("text=Loading widget")).to_have_count(0)
        yield page


def explorers(page: Page) -> list[Locator]:
    return page.locator(".widget-vbox").all()


def redraws(explorer: Locator, action: Callable[[], object], patience: int = 10_000) -> bool:
    """Whether the action brings another picture, in that many milliseconds. None may complain."""
    before, has_changed = explorer.locator("img").get_attribute("src"), False
    action()
    with suppress(AssertionError):
        expect(explorer.locator("img")).not_to_have_attribute("src", before, timeout=patience)
        has_changed = True
    explorer.page.wait_for_timeout(300)  # a drag sends several values
    expect(explorer.locator(".widget-html-content")).to_be_empty()
    return has_changed


def drag(slider: Locator, share: float) -> None:
    """Pull the handle to that share of the way along."""
    slider.scroll_into_view_if_needed()
    mouse, track = slider.page.mouse, slider.locator(".noUi-base").bounding_box()
    slider.locator(".noUi-handle").hover()
    mouse.down()
    mouse.move(track["x"] + share * track["width"], track["y"] + track["height"] / 2, steps=3)
    mouse.up()


def picture_of(part: Locator) -> Image.Image:
    return Image.open(io.BytesIO(part.screenshot())).convert("RGB")


def drag_to_far_end(slider: Locator) -> None:
    handle = slider.locator(".noUi-handle")
    low, now, high = (float(handle.get_attribute(f"aria-value{k}")) for k in ("min", "now", "max"))
    drag(slider, float(now - low < high - now))


def move_everything(explorer: Locator) -> list[bool]:
    """For each control, whether the picture followed. Sliders go last: an end may hide the rest."""
    actions = [box.click for box in explorer.locator("input[type=checkbox]").all()]
    actions += [partial(menu.select_option, index=1) for menu in explorer.locator("select").all()]
    actions += [partial(drag_to_far_end, each) for each in explorer.locator(".widget-slider").all()]
    return [redraws(explorer, action) for action in actions]


def record_nms_slider(path: Path) -> None:
    with after_run_all("05_boxes_and_nms", "laptop") as page:
        explorer, frames = explorers(page)[-1], []
        slider = explorer.locator(".widget-slider", has_text="iou")
        for share in (0.95, 0.75, 0.65, 0.56, 0.45, 0.3, 0.15, 0.05):
            redraws(explorer, partial(drag, slider, share), patience=2_000)
            frames.append(picture_of(explorer))
    first, *rest = frames + frames[-2:0:-1]
    first.save(path, save_all=True, append_images=rest, duration=550, loop=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", nargs="?", default="", help="such as 05; all if left out")
    parser.add_argument("--animation", type=Path, help="instead, record the NMS slider as a GIF")
    arguments, folder = parser.parse_args(), ROOT / "runs/widgets"
    if arguments.animation:
        return record_nms_slider(arguments.animation)
    folder.mkdir(parents=True, exist_ok=True)
    for source in sorted((ROOT / "notebooks").glob(f"{arguments.prefix}*.py")):
        with after_run_all(source.stem) as page:
            assert len(explorers(page)) == source.read_text("utf-8").count("lesson.explore(")
            for index, explorer in enumerate(explorers(page)):
                moved = move_everything(explorer)
                print(f"{source.stem}: {sum(moved)} of {len(moved)} controls change the picture")
                picture_of(explorer).save(folder / f"{source.stem[:2]}-{index}.png")


if __name__ == "__main__":
    main()
