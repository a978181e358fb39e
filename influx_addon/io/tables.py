"""CSV files as people and spreadsheets save them: any separator, decimal commas, a title, empty rows."""

import csv
import math
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InfluxError

FRAME = ("frame", "frames", "framenumber", "frameno", "framenum", "frameindex", "frameidx", "frameid")
VIDEO = ("video", "videoname", "videoid", "clip", "clipname")
MAX_BYTES = 500_000_000
MAX_LINES = 2_000_000
_MAX_VIDEOS = 100_000
_MAX_COLUMNS = 2_000
_MAX_LINE_LENGTH = 100_000
_SEPARATORS = ",;\t|"
_TITLE_LINES = 100
_MAX_FRAME = 10**9
_UNITS = {
    "mm": "mm|millimet(?:er|re)s?",
    "cm": "cm|centimet(?:er|re)s?",
    "m": "m|met(?:er|re)s?",
    "ft": "ft|feet|foot",
    "in": "in|inch|inches",
    "px": "px|pixels?",
}
_WORDS = {"∞": math.inf} | dict.fromkeys(("", "-", "--", "n/a", "na", "null", "none"), math.nan)
# What a spreadsheet puts for a formula with no value, in several languages: #N/A, #NV, #DIV/0!, #NAME?
_SPREADSHEET_ERROR = re.compile(r"#(?:n/[abd]|nv|i/t|saknas|[¡¿]?[^\W\d][\w/]*[!?])")
_SUMMARY = re.compile(r"(?:(?:grand )?totals?|sum|average|mean|median):?")
# What cannot be a mark between thousands: for a comma, and for a point.
_DECIMAL = {
    ",": re.compile(r",(?:(?!\d{3}(?!\d))|(?<=\d{4},)|(?<=\D0,)|(?<=\D,)|(?<=\.\d{3},))"),
    ".": re.compile(r"\.(?:(?!\d{3}(?!\d))|(?<=\d{4}\.)|(?<=\D0\.)|(?<=\D\.)|(?<=,\d{3}\.))"),
}
_TO_POINT = {",": str.maketrans(",", ".", "."), ".": str.maketrans("", "", ",")}
_UNSURE = "where the mark may be for thousands or decimals. Use decimal points, and no mark for thousands."


@dataclass(frozen=True)
class Column:
    heading: str
    unit: str
    """As the heading gives it, or empty."""
    cells: list[str]


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    columns: dict[str, Column]
    lines: list[int]
    doubt: InfluxError | None
    """Set if rows count as frames and an empty one lies among them. It is kept, as a frame with no values."""

    def fault(self, row: int, name: str, wanted: str) -> InfluxError:
        column = self.columns[name]
        shown = column.cells[row].strip()[:40]
        return InfluxError(f"{self.path}, line {self.lines[row]}: {column.heading} is {shown!r}, {wanted}")

    def numbers(self, names: Sequence[str]) -> Floats:
        """(rows, names), with NaN for an empty cell. The columns settle the decimal mark together."""
        texts = {name: "\n" + "\n".join(self.columns[name].cells) for name in names}
        marks = self._decimal_marks(texts) if any("," in text for text in texts.values()) else {}
        return np.column_stack([self._column(name, marks.get(name)) for name in names])

    def videos(self, default: str) -> Iterator[tuple[str, Ints, Ints]]:
        """Each video's name, its rows in order of frame, and their frames. With no `frame`, rows count from 0."""
        names, owner = [default], np.zeros(len(self.lines), int)
        if "video" in self.columns:
            known: dict[str, int] = {}
            owner = np.array(
                [known.setdefault(cell.strip(), len(known)) for cell in self.columns["video"].cells]
            )
            if len(known) > _MAX_VIDEOS:
                raise InfluxError(
                    f"{self.path} names over {_MAX_VIDEOS:,} videos. Split it into smaller files."
                )
            if "" in known and len(known) > 1:
                raise self.fault(
                    int((owner == known[""]).argmax()), "video", "but other rows name theirs. Fill it in."
                )
            names = [name or default for name in known]
        frames = self.numbers(["frame"])[:, 0] if "frame" in self.columns else np.zeros(len(owner))
        if (large := frames >= _MAX_FRAME).any():
            raise self.fault(
                int(large.argmax()), "frame", f"but must be under {_MAX_FRAME:,}. Number the frames from 0."
            )
        if (wrong := ~((frames >= 0) & (frames == np.round(frames)))).any():
            raise self.fault(int(wrong.argmax()), "frame", "but must be a whole number from 0 up")
        order = np.lexsort((frames, owner))
        for name, rows in zip(names, np.split(order, np.flatnonzero(np.diff(owner[order])) + 1), strict=True):
            own = frames[rows].astype(int) if "frame" in self.columns else np.arange(len(rows))
            if (again := np.diff(own) == 0).any():
                raise self.fault(rows[again.argmax() + 1], "frame", "for the second time. Keep one row.")
            yield name, rows, own

    def _decimal_marks(self, texts: Mapping[str, str]) -> dict[str, str]:
        """Each column's decimal mark: by its own numbers, or else by the other columns' and the separator."""
        sure = {
            name: {mark for mark, sign in _DECIMAL.items() if sign.search(text)}
            for name, text in texts.items()
        }
        usual = set().union(*sure.values()) or ({","} if self.separator == ";" else set())
        marks = {}
        for name, text in texts.items():
            if present := "," if "," in text else "." if "." in text else "":
                # Beside decimal commas, 1.500 is as likely a number that a spreadsheet left as text.
                fitting = sure[name] or (usual - {","} if present == "." else usual)
                if len(fitting) != 1:
                    row = next(row for row, cell in enumerate(self.columns[name].cells) if present in cell)
                    raise self.fault(row, name, _UNSURE)
                (marks[name],) = fitting
        return marks

    def _column(self, name: str, mark: str | None) -> Floats:
        column = self.columns[name]
        cells = "\0".join(column.cells).translate(_TO_POINT[mark]).split("\0") if mark else column.cells
        try:
            return np.fromiter(map(float, cells), float, len(cells))
        except ValueError:
            spelled = {cell: _parse_number(cell, column.unit) for cell in set(cells)}
        values = [spelled[cell] for cell in cells]
        if None in values:
            raise self.fault(values.index(None), name, "which is not a number")
        return np.array(values, float)


def parse_table(
    text: str, path: Path, headings: Mapping[str, Collection[str]], needed: Collection[str]
) -> Table:
    """The columns that `headings` knows. Each has its spellings, in lower case with no spaces and no unit."""
    source = _lines(text, path)
    start, separator, header = _header(path, source[:_TITLE_LINES], headings, needed)
    if len(header) > _MAX_COLUMNS:
        raise InfluxError(f"{path} has over {_MAX_COLUMNS:,} columns. Delete those that are not needed.")
    places = _column_indices(header, headings)
    for name, found in places.items():
        if len(found) > 1:
            both = " and ".join(header[index].strip() for index in found)
            raise InfluxError(f"{path}: {both} could each be {name}. Keep one of these columns.")
    at = {name: index for name, (index,) in places.items()}
    width, last, known = len(header), max(at.values()), itemgetter(*at.values())
    first_number = min(index for name, index in at.items() if name != "video")
    reader = csv.reader(source[start:], delimiter=separator, skipinitialspace=True, strict=True)
    rows: dict[int, Sequence[str]] = {}
    empty: dict[int, bool] = {}
    comments: list[int] = []
    line, labels = start, deque[str](maxlen=2)
    try:
        for row in reader:
            # A note may run over several lines, but two stray quotes must not swallow the rows between them.
            if start + reader.line_num > line + 1 and any(cell.count(separator) >= width - 1 for cell in row):
                raise csv.Error
            line = start + reader.line_num
            # Nearly every row is whole and has a number there, which spares it the slower tests.
            if not (len(row) == width and row[last][:1].isdigit()):
                # Dashes under the header may say that the columns have no units.
                if not "".join(row).strip().strip("" if rows else "- "):
                    empty[line] = len(row) > 1
                    continue
                if row == header:
                    continue
                if _is_comment(row) and (first_number == 0 or len(row) != width):
                    comments.append(line)
                    continue
                if len(row) <= first_number:
                    # Such as a line of text under the table.
                    empty[line] = False
                    continue
                if "".join(row[width:]).strip():
                    raise InfluxError(
                        f"{path}, line {line} has more cells than the header. "
                        "With decimal commas, separate by semicolons."
                    )
                row += [""] * (last + 1 - len(row))
                if not rows and _holds_units(known(row)):
                    header = list(map(_with_unit, header, row + [""] * width))
                    empty.clear()
                    continue
            rows[line] = known(row)
            labels.append(row[0])
    except csv.Error:
        raise InfluxError(
            f'{path}, line {line + 1}: a quote (") is not closed at the end of its cell'
        ) from None
    if not rows:
        raise InfluxError(f"{path} has no rows under its header")
    if len(set(labels)) == 2 and _SUMMARY.fullmatch(labels[1].strip().lower()):
        rows.popitem()
    if "frame" not in at:
        _check_comments(rows, comments, list(at), path)
    doubt = None if "frame" in at else _keep_empty_rows(rows, empty, list(at), path)
    lines = sorted(rows)
    columns = {
        name: Column(
            header[index].strip(), _name_and_unit(header[index])[1], [rows[line][place] for line in lines]
        )
        for place, (name, index) in enumerate(at.items())
    }
    return Table(path, separator, columns, lines, doubt)


def heading_words(text: str) -> set[str]:
    """Every cell that may be a heading, spelled as `parse_table` wants it."""
    lines = re.split(r"[\r\n]+", text[: 10 * _MAX_LINE_LENGTH], maxsplit=_TITLE_LINES)[:_TITLE_LINES]
    return {_name_and_unit(cell)[0] for cell in set(re.split(f"[{_SEPARATORS}]", ",".join(lines)))}


def _lines(text: str, path: Path) -> list[str]:
    if "\0" in text:
        raise InfluxError(f"{path} is not text. Save it as a CSV.")
    # Python's csv module ends rows with CR CR LF on Windows, unless it is told not to.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InfluxError(f"{path} has over {MAX_LINES:,} lines. Split it into smaller files.")
    lines = text.split("\n")
    if max(map(len, lines)) > _MAX_LINE_LENGTH:
        raise InfluxError(f"{path} has a line of over {_MAX_LINE_LENGTH:,} characters, so it is not a table")
    return lines


def _is_comment(row: list[str]) -> bool:
    """Not every row that starts with # is one: `#N/A` is a missing value, and `#1` a name."""
    # A spreadsheet fills a cell with # where its column is too narrow for the number.
    if len(row) > 1 and any(re.fullmatch("##+", cell.strip()) for cell in row):
        return False
    return row[0][:1] == "#" and all(
        _parse_number(cell.strip() or "x", "") is None for cell in [*row, row[0][1:]]
    )


def _check_comments(
    rows: Mapping[int, Sequence[str]], comments: list[int], names: list[str], path: Path
) -> None:
    """Where rows count as frames, a comment among a video's rows may stand in the place of one."""
    lines = list(rows)
    for line, after in zip(comments, np.searchsorted(lines, comments).tolist(), strict=True):
        if 0 < after < len(lines) and (
            "video" not in names
            or len({rows[each][names.index("video")].strip() for each in lines[after - 1 : after + 1]}) == 1
        ):
            raise InfluxError(
                f"{path}, line {line} starts with #, and may be a frame with no values or only a comment. "
                "Delete it, write nan in its cells, or add a column of frame numbers."
            )


def _keep_empty_rows(
    rows: dict[int, Sequence[str]], empty: Mapping[int, bool], names: list[str], path: Path
) -> InfluxError | None:
    """Add to `rows` the empty ones that may be frames. `empty` tells of each whether it has separators."""
    lines = np.array(list(rows))
    if len(lines) > 2 and not any(empty.values()) and len(set(np.diff(lines).tolist())) == 1:
        # The whole file is double-spaced.
        return None
    first = None
    for (line, has_cells), after in zip(
        empty.items(), np.searchsorted(lines, list(empty)).tolist(), strict=True
    ):
        around = [rows[each] for each in lines[max(after - 1, 0) : after + 1].tolist()]
        videos = {row[names.index("video")].strip() if "video" in names else "" for row in around}
        inside = 0 < after < len(lines) and len(videos) == 1
        # An empty row at the end moves no other, so it raises no doubt of its own.
        if inside or (has_cells and "video" not in names and (after == 0 or first)):
            rows[line] = [videos.copy().pop() * (name == "video") for name in names]
            first = first or line
    if not first:
        return None
    return InfluxError(
        f"{path}, line {first} is empty of numbers, and may be a frame with no values or only a gap. "
        "Delete it, write nan in its cells, or add a column of frame numbers."
    )


def _header(
    path: Path, lines: list[str], headings: Mapping[str, Collection[str]], needed: Collection[str]
) -> tuple[int, str, list[str]]:
    """The number, the separator and the cells of the line that names the most columns."""
    candidates = [
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
        for number, line in enumerate(lines, 1)
        for separator in _SEPARATORS
    ]
    best = max(candidates, key=lambda candidate: len(_column_indices(candidate[2], headings)))
    found = _column_indices(best[2], headings)
    if not found:
        raise InfluxError(f"{path} has no header with {', '.join(needed)}. Save it as a CSV with one.")
    if lacking := [name for name in needed if name not in found]:
        has = ", ".join(cell.strip() for cell in best[2])[:200]
        raise InfluxError(
            f"{path}, line {best[0]}: no column is {' or '.join(lacking)}. The columns are {has}."
        )
    return best


def _column_indices(header: list[str], headings: Mapping[str, Collection[str]]) -> dict[str, list[int]]:
    words = [_name_and_unit(cell)[0] for cell in header]
    places = {name: [i for i, word in enumerate(words) if word in known] for name, known in headings.items()}
    return {name: found for name, found in places.items() if found}


def _name_and_unit(heading: str) -> tuple[str, str]:
    """A heading's words run together, and its unit: `Focus Distance [m]` gives focusdistance and m."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200]).lower())
    for unit, spellings in _UNITS.items():
        if len(words) > 1 and re.fullmatch(spellings, words[-1]):
            return "".join(words[: -2 if words[-2] == "in" else -1]), unit
    return "".join(words), ""


def unit_of(cell: str) -> str:
    """The unit that a cell holds alone, or nothing."""
    word, unit = _name_and_unit(f"x {cell}")
    return unit if word == "x" else ""


def _with_unit(heading: str, cell: str) -> str:
    return f"{heading} {cell}" if unit_of(cell) and unit_of(cell) != _name_and_unit(heading)[1] else heading


def _holds_units(cells: Sequence[str]) -> bool:
    """Whether a row under the header gives units, as `mm` or in brackets, and no values."""
    named = any(unit_of(cell) or re.fullmatch(r"[(\[].*[)\]]", cell.strip()) for cell in cells)
    return named and not re.search(r"\d", "".join(cells))


def _parse_number(cell: str, unit: str) -> float | None:
    """A number that `float` alone cannot read, or None."""
    text = re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", cell.strip().lower()).replace("−", "-")
    if text in _WORDS:
        return _WORDS[text]
    if _SPREADSHEET_ERROR.fullmatch(text):
        return math.nan
    if unit == "ft" and (parts := re.fullmatch(r"""(\d+)['′] ?(?:(\d+(?:\.\d+)?)["″])?""", text)):
        return int(parts[1]) + float(parts[2] or 0) / 12
    try:
        return float(text if not unit else re.sub(rf"(?<=[\d ])(?:{_UNITS[unit]})$", "", text))
    except ValueError:
        return None


def frame_ranges(frames: Ints) -> str:
    """Rising frame numbers in short: `0-4, 9`."""
    breaks = np.flatnonzero(np.diff(frames) > 1)
    runs = zip(frames[np.append(0, breaks + 1)], frames[np.append(breaks, -1)], strict=True)
    return ", ".join(f"{first}-{last}" if last > first else f"{first}" for first, last in runs)
