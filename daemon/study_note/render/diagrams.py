"""Mermaid diagrams as pictures. Inside an `<img>`, an SVG can run nothing and load nothing."""

from __future__ import annotations

import base64
import html
import json
import re
from functools import lru_cache

_MOST_CHARS = 10_000
_OPTIONS = json.dumps({"svg": {"pipeline": "resvg-safe"}, "resources": {"profile": "constrained"}})


@lru_cache(maxsize=64)
def as_html(source: str) -> str | None:
    """Draw a diagram. None if it is not valid or is too large, or this system has no renderer."""
    if len(source) > _MOST_CHARS:
        return None
    try:
        import merman
    except ImportError:  # it has no build for this kind of processor
        return None
    try:
        svg = merman.Merman().render_svg(source, _OPTIONS)
    except merman.MermanError:
        return None
    size = re.search(r'viewBox="\S+ \S+ ([\d.]+) ', svg)
    width = f' width="{round(float(size[1]))}"' if size else ""
    data = base64.b64encode(svg.encode()).decode()
    picture = f'<img src="data:image/svg+xml;base64,{data}"{width} alt="{html.escape(source)}">'
    return f'<div class="diagram" tabindex="0">{picture}</div>\n'
