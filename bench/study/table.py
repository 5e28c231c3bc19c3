"""The rows that a study's directory holds, and the files that show them."""
import fcntl
import json
from pathlib import Path
from typing import Callable, NamedTuple

from study.programs import Missing
from study.rows import Row, cells


def folder_of(name: str) -> str:
    return name.replace("/", "-")


class Table(NamedTuple):
    top: Path
    views: list[tuple[Path, Callable[[list[Row]], str]]]

    def read(self) -> dict[str, Row]:
        path = self.top / "study.json"
        try:
            return {row["program"]: row for row in json.loads(path.read_bytes()) if cells(row)}
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            raise Missing(f"{path} is damaged; remove it, and --resume makes the rows again from their sweeps") from None

    def write(self, rows: list[Row], keeps_others: bool = True) -> None:
        """Under a lock, since several calls with --only may share the directory."""
        with open(self.top / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            merged = list({**(self.read() if keeps_others else {}), **{row["program"]: row for row in rows}}.values())
            draft = self.top / ".study.json"
            draft.write_text(json.dumps(merged, indent=1) + "\n")
            draft.replace(self.top / "study.json")
            for path, view in self.views:
                path.write_bytes(view(merged).encode())
