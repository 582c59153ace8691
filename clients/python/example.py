"""The rows that every client loads, and what searching them must give."""

import json
import os
from pathlib import Path
from typing import Any, Iterable, Sequence

FOLDER = Path(__file__).parent.parent
URL: str = os.environ["DATABASE_URL"]
SCHEMA: str = (FOLDER / "schema.sql").read_text()
DOCS: list[dict[str, Any]] = json.loads((FOLDER / "docs.json").read_text())

WORD = "환불"
QUERY = [1.0, 0.0, 0.0]
# Tenant 2 by cosine distance from QUERY.
FILTERED = [("C", 0.001382), ("D", 1.0)]
# WORD ranks B, A and the two nearest are A, C; each place earns 1 / (60 + rank).
HYBRID = [("A", 0.032522), ("B", 0.016393), ("C", 0.016129)]


def scored(rows: Iterable[Sequence[Any]]) -> list[tuple[str, float]]:
    return [(row[0], round(row[1], 6)) for row in rows]
