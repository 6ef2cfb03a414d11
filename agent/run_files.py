"""How settings and users' words are written in a run's files, and read back."""

import re
from collections.abc import Callable, Iterator
from typing import Any

_FORMULA = r"'*[=+\-@]"  # with the apostrophes that it may already have, so that the guard can be undone


def leaves(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested settings, by dotted key."""
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def to_cell(text: str) -> str:
    """`text` with an apostrophe before it, if a spreadsheet would run it as a formula."""
    return f"'{text}" if re.match(rf"\s*{_FORMULA}", text) else text


def from_cell(cell: str) -> str:
    return re.sub(rf"^'(?=\s*{_FORMULA})", "", cell)


def escaped(settings: Any) -> Any:
    """Resolved settings, written so that OmegaConf takes no `${` in them for an interpolation."""
    return _map_text(settings, lambda text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def unescaped(settings: Any) -> Any:
    return _map_text(settings, lambda text: re.sub(r"(\\*)\1\\\$\{", r"\1${", text))


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_text(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_map_text(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
