"""A page of Markdown, as its prose and its blocks. docs/development.md has the convention."""

import re
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(r"^(?:<!-- (?P<mark>not run|output of): (?P<note>.+) -->\n)?"
                   r"(?:(?P<indent> *)```(?P<info>.*)\n(?P<code>(?:.*\n)*?)(?P=indent)```$"
                   r"|(?<=-->\n)(?P<table>(?:\|.*\n)+))", re.MULTILINE)


@dataclass
class Block:
    place: str
    language: str
    file: str
    text: str
    span: tuple[int, int]
    excused: bool
    source: str  # the command whose output it is


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text()
        self.blocks = [self._block(match) for match in BLOCK.finditer(self.text)]
        self.prose = BLOCK.sub(lambda match: "\n" * match[0].count("\n"), self.text)

    def place(self, text: str, offset: int) -> str:
        line = text.count("\n", 0, offset) + 1
        return f"{self.path}:{line}"

    def links(self) -> list[tuple[str, str]]:
        """The place and the target of each link that stays within the project."""
        prose = re.sub(r"`[^`\n]*`", "code", self.prose)
        return [(self.place(prose, link.start()), link[1])
                for link in re.finditer(r"\]\(([^)]*)\)", prose) if "://" not in link[1]]

    def anchors(self) -> set[str]:
        return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
                for title in re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)}

    def _block(self, match: re.Match[str]) -> Block:
        body = "table" if match["table"] else "code"
        language, _, file = (match["info"] or "").partition(" ")
        source = match["note"] if match["mark"] == "output of" else ""
        return Block(self.place(self.text, match.start()), language, file, match[body], match.span(body),
                     excused=match["mark"] == "not run", source=source)
