"""The manual's commands are run as a reader would type them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import COMMAND, DEMO, copy_demo

REPOSITORY = Path(__file__).parents[1]
PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md"), DEMO / "README.md"]
FENCED = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)


class Reader:
    def __init__(self, folder, tools):
        self.folder = folder
        self.output = ""
        program = tools / "tui-transform"
        program.write_text(f'#!/bin/sh\nexec {subprocess.list2cmdline(COMMAND)} "$@"\n')
        program.chmod(0o755)
        self._environment = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}

    def type(self, line):
        command, _, comment = line.partition("  #")
        done = subprocess.run(
            command, shell=True, cwd=self.folder, env=self._environment, capture_output=True, text=True
        )
        self.output = done.stdout + done.stderr
        assert done.returncode == (1 if comment.strip() == "fails" else 0), self.output
        if moved := re.search(r"&& cd (\S+)", command):
            self.folder /= moved[1]

    def follow(self, text):
        """A block is commands, what the last one prints, or a file that its first line names."""
        for language, block in FENCED.findall(text):
            if language == "sh":
                for line in filter(needs_no_terminal, block.splitlines()):
                    self.type(line)
            elif language == "text":
                assert block.strip() in self.output
            elif named := re.match(r"(?:--|#) (\S+)\n", block):
                (self.folder / named[1]).write_text(block)


def needs_no_terminal(line):
    return line.partition("  #")[0].strip() != "tui-transform"


@pytest.fixture
def reader(tmp_path):
    copy_demo(tmp_path / "demo")
    return Reader(tmp_path / "demo", tmp_path)


def test_the_tutorial(reader):
    reader.follow((REPOSITORY / "docs/tutorial.md").read_text())
    assert "country_revenue" in (reader.folder / "target/index.html").read_text()


def test_the_readme(reader, tmp_path):
    """Its first block installs and runs these tests, so that is only rehearsed."""
    setup, _, usage = (REPOSITORY / "README.md").read_text().partition("\n```\n")
    for target in re.findall(r"^make (\S+)", setup, re.M):
        subprocess.run(["make", "--dry-run", target], cwd=REPOSITORY, check=True, capture_output=True)
    reader.folder = tmp_path
    reader.follow(usage)
    assert (tmp_path / "shop/target/index.html").exists()


def test_the_recipes_for_production_and_a_pull_request(reader):
    sections = (REPOSITORY / "docs/recipes.md").read_text().split("\n## ")
    pull_request, production = sections[1:3]
    reader.type(
        "git init -qb main && git add . && git -c user.name=a -c user.email=a@b.test commit -qm start"
    )
    reader.follow(production)
    model = reader.folder / "models/marts/finance/daily_revenue.sql"
    model.write_text(model.read_text().replace("as refunded", "as refunded, 1 as added"))
    reader.follow(pull_request)
    assert "added" in (reader.folder / "review.md").read_text()
    assert "daily_revenue" in reader.output
    assert "table orders" not in reader.output


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text())
        ):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_pages_show_every_screenshot_and_no_other():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    taken = {file.name for file in (REPOSITORY / "screenshots").iterdir()}
    assert set(re.findall(r"screenshots/([\w.-]+)\)", text)) == taken
