"""Reading a report back as a browser would, and insisting that it needs nothing from outside."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.lead, self.stamp = "", "", ""
        self.headings, self.rows, self.plot_text, self.captions = [], [], [], []
        self._open = None
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        assert tag not in ("script", "link", "iframe", "a")
        self._open = attributes.get("class") if tag == "p" else tag
        if tag == "tr":
            self.rows.append([])
        if tag == "img":
            image = base64.b64decode(
                attributes["src"].removeprefix("data:image/svg+xml;base64,"), validate=True
            )
            self.plot_text.append(" ".join(ElementTree.fromstring(image).itertext()))

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        self.text += data
        if self._open in ("lead", "stamp"):
            setattr(self, self._open, data)
        elif self._open == "h2":
            self.headings.append(data)
        elif self._open == "td":
            self.rows[-1].append(data)
        elif self._open in ("caption", "figcaption"):
            self.captions.append(data)

    def row(self, first_cell, last=False):
        return [row for row in self.rows if row[:1] == [first_cell]][-last]
