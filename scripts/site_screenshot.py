"""Regenerate screenshots/docs-site.png from the demo project. It needs chromium on PATH."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

REPOSITORY = Path(__file__).parents[1]
sys.path.insert(0, str(REPOSITORY))

from tests.site.browser import CHROMIUM, Browser  # noqa: E402
from tests.support import DEMO, SampleProject  # noqa: E402


def main() -> None:
    if not CHROMIUM:
        sys.exit("There is no chromium on PATH.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        project = SampleProject(Path(folder, "demo"))
        unwanted = shutil.ignore_patterns("target", "*.duckdb")
        shutil.copytree(DEMO, project.root, dirs_exist_ok=True, ignore=unwanted)
        project.cli("build")
        project.cli("docs generate")
        browser = Browser(Path(folder, "chromium"))
        try:
            browser.prefer("light")
            browser.resize(1440, 1060)
            browser.open(f"{(project.root / 'target/index.html').as_uri()}#/model.tea_shop.daily_revenue")
            browser.screenshot(REPOSITORY / "screenshots/docs-site.png")
        finally:
            browser.close()


if __name__ == "__main__":
    main()
