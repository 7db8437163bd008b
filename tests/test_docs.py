"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest

from hhv_host.cli import COMMANDS, main
from tests.support import ROOT, require

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def script_of(page):
    return "\n".join(code for language, code in FENCED.findall(text_of(page)) if language == "sh")


def commands_of(page):
    """Each `hhv` command line in any block, also those that need hardware and so cannot run."""
    blocks = "\n".join(code for _, code in FENCED.findall(text_of(page)))
    return re.findall(r"^hhv (\w+)((?: \S+)*)", blocks, re.MULTILINE)


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def scripts():
    """Each page's commands, and those of every released manual where they have changed since."""
    released = sorted(ROOT.glob("tests/releases/*/manual/*.sh"))
    names = {text_of(path): f"{path.parents[1].name}-{path.stem}" for path in released}
    names |= {script_of(page): page.stem for page in PAGES}
    return [pytest.param(script, id=name) for script, name in names.items() if script]


@pytest.mark.parametrize("script", scripts())
def test_the_commands_run(script, tmp_path):
    require("avr-gcc", "avrdude", "cc")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.stem)
def test_the_options_exist(page):
    for name, arguments in commands_of(page):
        known = {option for parameter in main.get_command(None, name).params for option in parameter.opts}
        assert set(re.findall(r" (--?[a-z][\w-]*)", arguments)) <= known, f"hhv {name}{arguments}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", text_of(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page_and_the_reference_every_command():
    readme, reference = text_of(PAGES[0]), text_of(ROOT / "docs" / "commands.md")
    assert not [page.name for page in PAGES[1:] if f"{page.name})" not in readme]
    assert not [name for name in COMMANDS if f"| `hhv {name}" not in reference]
