"""Checks the README and docs/, from the project's root. Prints what is wrong, and then fails.

manual.py form                 every block says what it is, and every page is in the README's table
manual.py links                links lead to files and headings that exist
manual.py outputs | update     blocks that are a command's output are current; makes them so
manual.py run PAGE COMMAND...  runs the page's blocks in the shell that COMMAND starts
"""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from manual_page import Block, Page

KINDS = ("sh", "console", "text")
COMPILERS = {"c": "ycc", "cpp": "yc++"}
STEP = "\n--- the manual's next step ---\n"


def check_form(pages: list[Page]) -> Iterator[str]:
    listed = {target.partition("#")[0] for _, target in pages[0].links()}
    for page in pages[1:]:
        if str(page.path) not in listed:
            yield f"{page.path}: the README does not list this page"
    for page in pages:
        for match in re.finditer(r"(?<=\n\n)    +\S", page.prose):
            yield f"{page.place(page.prose, match.start())}: put this block between fences"
        for block in page.blocks:
            if not (block.excused or block.source or block.file or block.language in KINDS):
                yield f"{block.place}: give this block a file's name, or say why it is not run"


def check_links(pages: list[Page]) -> Iterator[str]:
    for page in pages:
        for place, target in page.links():
            file, _, anchor = target.partition("#")
            path = page.path.parent / file if file else page.path
            if not path.exists() or (anchor and anchor not in Page(path).anchors()):
                yield f"{place}: there is no {target}"


def output_for(block: Block) -> str:
    return subprocess.run(["bash", "-o", "pipefail", "-c", block.source],
                          stdout=subprocess.PIPE, text=True, check=True).stdout


def check_outputs(pages: list[Page]) -> Iterator[str]:
    for block in (block for page in pages for block in page.blocks if block.source):
        if block.text != output_for(block):
            yield f"{block.place}: `{block.source}` prints something else; run scripts/update-docs"


def update(pages: list[Page]) -> Iterator[str]:
    for page in pages:
        text = page.text
        for block in reversed(page.blocks):
            if block.source:
                text = text[:block.span[0]] + output_for(block) + text[block.span[1]:]
        if text != page.text:
            page.path.write_text(text)
    return check_outputs([Page(page.path) for page in pages])


def steps_of(block: Block) -> Iterator[tuple[str, list[str]]]:
    """Shell commands, each with the lines that it must print."""
    if block.excused or block.source:
        return
    if block.file:
        name = shlex.quote(block.file)
        yield f"printf %s {shlex.quote(block.text)} >{name}", []
        if block.language in COMPILERS:
            yield f"{COMPILERS[block.language]} -Wall -Werror -fsyntax-only {name}", []
    elif block.language == "sh":
        yield block.text, []
    elif block.language == "console":
        for dialogue in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]:
            command, *expected = dialogue.splitlines()
            yield (f"{{ {command}\n}} || true" if expected else f"{{ {command}\n}} || exit"), expected


def run(page: Page, shell: list[str]) -> Iterator[str]:
    steps = [(block.place, *step) for block in page.blocks for step in steps_of(block)]
    if not steps:
        return
    script = "".join(f"{command}\nprintf %s {shlex.quote(STEP)}\n" for _, command, _ in steps)
    result = subprocess.run([*shell, "-e", "-c", script], stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    *outputs, rest = result.stdout.split(STEP)
    for (place, command, expected), output in zip(steps, outputs):
        for line in expected:
            pattern = ".*".join(map(re.escape, line.strip().split("...")))
            if not re.search(rf"^\s*{pattern}\s*$", output, re.MULTILINE):
                yield f"{place}: no line `{line}` in:\n{output}"
    if len(outputs) < len(steps):
        place, command, _ = steps[len(outputs)]
        yield f"{place}: this failed:\n{command}\n{rest}"


def main() -> int:
    if sys.argv[1] == "run":
        faults = list(run(Page(Path(sys.argv[2])), sys.argv[3:]))
    else:
        checks = {"form": check_form, "links": check_links, "outputs": check_outputs, "update": update}
        paths = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]
        faults = list(checks[sys.argv[1]]([Page(path) for path in paths]))
    for fault in faults:
        print(fault)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
