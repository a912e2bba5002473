"""Builds the book, and fails on a dead link or anchor, a missing image or a missing include.

Run it as `python3 book/check.py`, with mdbook on the PATH. It also checks the README's links. It uses no
network, so links to other sites are not followed, and anything that a page would load from one is a
fault.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

BOOK = Path(__file__).resolve().parent
BUILT = BOOK / "book"
README = BOOK.parent / "README.md"


class Page(HTMLParser):
    """The anchors of a built page, the links that it offers and the files that it loads."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors: set[str] = set()
        self.links: list[str] = []
        self.loads: list[str] = []
        self.text = path.read_text(encoding="utf-8")
        self.is_redirect = 'http-equiv="refresh"' in self.text
        self.feed(self.text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if name == "id" and value:
                self.anchors.add(value)
            elif name in ("href", "src") and value:
                (self.links if tag == "a" else self.loads).append(value)


read_page = cache(Page)


def is_remote(link: str) -> bool:
    parts = urlsplit(link)
    return bool(parts.scheme or parts.netloc)


def anchors_of(path: Path) -> set[str]:
    if path.suffix == ".html":
        return read_page(path).anchors
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def dead_links(source: Path, links: list[str], root: Path) -> Iterator[str]:
    """A target must lie under `root`, which is all that gets published."""
    for link in links:
        if is_remote(link):
            continue
        parts = urlsplit(link)
        target = (source.parent / unquote(parts.path)).resolve() if parts.path else source
        if not (target.exists() and target.is_relative_to(root)):
            yield f"{source}: {link} leads to no file"
        elif target.suffix == ".html" and read_page(target).is_redirect:
            yield f"{source}: {link} leads to a page that has moved"
        elif parts.fragment and unquote(parts.fragment) not in anchors_of(target):
            yield f"{source}: {link} leads to no anchor"


def faults() -> Iterator[str]:
    # mdbook reports a missing include, and then exits with 0.
    build = subprocess.run(["mdbook", "build", BOOK], capture_output=True, text=True, check=False)
    if build.returncode != 0 or re.search("ERROR|WARN", build.stderr):
        yield f"mdbook build:\n{build.stderr}"
    for path in sorted(BUILT.rglob("*.html")):
        page = read_page(path)
        yield from dead_links(path, page.links + page.loads, BUILT)
        yield from (f"{path}: {link} needs a network" for link in page.loads if is_remote(link))
        if "{{#" in page.text:
            yield f"{path}: an include was left as text"
    prose = re.sub(r"```.*?```|`[^`]*`", "", README.read_text(encoding="utf-8"), flags=re.DOTALL)
    yield from dead_links(README, re.findall(r"\]\(([^)\s]+)\)", prose), README.parent)


if __name__ == "__main__":
    if found := list(faults()):
        sys.exit("\n".join(found))
    print(f"The book is in {BUILT}, and every link leads somewhere.")
