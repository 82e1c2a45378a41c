"""The manual's code and commands run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from support import python, raylume

import raylume as rl

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_works(page, tmp_path):
    text = page.read_text("utf-8")
    for language, code in re.findall(r"(?s)```(python|sh)\n(.*?)```", text):
        if file := re.match(r"# (\w+\.py)\n", code):  # It goes at the end of that file.
            with (tmp_path / file[1]).open("a", encoding="utf-8") as program:
                program.write(code)
            results = [python(file[1], cwd=tmp_path)]
        elif language == "python":
            results = [python("-c", code, cwd=tmp_path)]
        else:
            commands = re.findall(r"(?m)(?:^|/)raylume (.*)", code)
            results = [raylume(*shlex.split(command), cwd=tmp_path) for command in commands]
        assert [result.stderr for result in results if result.returncode] == []
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower()


def test_the_keyframes_example_loads(write):
    code = re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/animation.md").read_text())[0]
    assert len(rl.load(write("scene.toml", code)).keys) == 2


def test_the_api_reference_is_current():
    assert python(ROOT / "tools/api_reference.py").stdout == (ROOT / "docs/api.md").read_text()


def test_the_training_example_runs():
    result = python(ROOT / "examples/train_navigate.py", "--rounds", 2)
    assert "trained:" in result.stdout, result.stderr
