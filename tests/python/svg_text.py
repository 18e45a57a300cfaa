"""Parses every SVG file under a folder as XML, and prints the text in them."""

import sys
from pathlib import Path
from xml.etree import ElementTree

for path in sorted(Path(sys.argv[1]).rglob("*.svg")):
    print(" ".join(text.strip() for text in ElementTree.parse(path).getroot().itertext()))
