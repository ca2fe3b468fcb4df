"""Which file names Windows can hold. A vault is shared between systems, so all of ours must fit."""

import re
import unicodedata
from collections.abc import Collection

_DEVICE = r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\..*)?"
_FORBIDDEN = r'[\0-\x1f<>:"/\\|?*]|[. ]$'


def fits_windows(name: str) -> bool:
    """Whether Windows takes a name for that very file, and not for a device, drive or stream."""
    return not re.search(_FORBIDDEN, name) and not re.fullmatch(_DEVICE, name)


def spelled_among(name: str, existing: Collection[str]) -> str:
    """Return the existing name that Windows and macOS take for this one, or else the name."""
    if name in existing:
        return name
    wanted = folded(name)
    return min((each for each in existing if folded(each) == wanted), default=name)


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def shortened(name: str, units: int) -> str:
    """Cut a name to a length as Windows counts it, in which a rare character counts twice."""
    return name.encode("utf-16-le")[: 2 * units].decode("utf-16-le", errors="ignore")
