"""What an export wrote."""

from dataclasses import dataclass, field


@dataclass
class Summary:
    job: str
    kind: str
    state: str
    outputs: list[str] = field(default_factory=list)
    rejects: str | None = None
    manifest: str | None = None
    rows: int = 0
    lines: dict[str, int] = field(default_factory=dict)  # What became of each input line.
    rejected: dict[str, int] = field(default_factory=dict)  # Rows of the rejects file, by reason.
    measures: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
