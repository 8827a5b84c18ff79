"""Charts of a result's columns, drawn by Altair with no network."""

from __future__ import annotations

from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from oxy_nb.config.section import did_you_mean
from oxy_nb.errors import ToolError

if TYPE_CHECKING:
    import pandas as pd

KINDS = ("bar", "line", "area", "scatter", "pie")
MAX_POINTS = 5000
MAX_CATEGORIES = 60
MAX_COLORS = 12


def chart(
    df: pd.DataFrame,
    kind: str | None = None,
    x: str | None = None,
    y: str | None = None,
    color: str | None = None,
    title: str | None = None,
) -> Any:
    """An Altair chart. Whatever is not given is picked from the columns' types."""
    import altair as alt

    if kind is not None and kind not in KINDS:
        raise ToolError(f"There is no chart `{kind}`. Choose one of {', '.join(KINDS)}.")
    if df.empty:
        raise ToolError("The result has no rows, so there is nothing to draw.")
    data = _plain(df.head(MAX_POINTS))
    types = {name: _type(column) for name, column in data.items()}
    x, y, color = _columns(data, types, x, y, color)
    kind = kind or _kind(data, types, x, y)
    if x and kind in ("bar", "pie") and types[x] == "nominal":
        data = data[data[x].isin(data[x].drop_duplicates().head(MAX_CATEGORIES))]
    note = f"The first {len(data):,} of {len(df):,} rows" if len(data) < len(df) else ""

    # Vega-Lite reads dots, brackets and quotes in a field's name as a path.
    fields = {name: _field(name, index, data) for index, name in enumerate(data.columns)}
    used = [name for name in dict.fromkeys((x, y, color)) if name]

    def channel(name: str, **options: Any) -> dict[str, Any]:
        return {"field": fields[name], "type": types[name], "title": name, **options}

    encoding = {"tooltip": [channel(name) for name in used]}
    encoding |= _encoding(kind, channel, data, types, x, y, color)
    mark = {"scatter": "point", "pie": "arc"}.get(kind, kind)
    return alt.Chart(
        data[used].rename(columns=fields),
        mark={"type": mark, **({"point": len(data) <= 60} if kind == "line" else {})},
        encoding=encoding,
        title={"text": title or "", "subtitle": note} if title or note else alt.Undefined,
        width=520,
        height=300,
    )


def to_svg(chart: Any) -> str:
    import vl_convert

    svg: str = vl_convert.vegalite_to_svg(chart.to_dict(), allowed_base_urls=[])
    return svg


def _plain(df: pd.DataFrame) -> pd.DataFrame:
    """Columns as floats, times or text, which are all that Vega-Lite knows."""
    import pandas as pd

    columns: dict[str, pd.Series] = {}
    for name, column in df.reset_index(drop=True).items():
        first = next(iter(column.dropna()), None)
        if isinstance(first, Decimal) or column.dtype.kind in "iuf":
            column = column.astype("Float64").astype(float)
        elif isinstance(first, date):
            column = pd.to_datetime(column.astype(object), errors="coerce").dt.tz_localize(None)
        else:
            column = column.astype(object).map(lambda cell: str(cell)[:80], na_action="ignore")
        columns.setdefault(str(name), column)
    return pd.DataFrame(columns)


def _type(column: pd.Series) -> str:
    return {"f": "quantitative", "M": "temporal"}.get(column.dtype.kind, "nominal")


def _columns(
    data: pd.DataFrame, types: dict[str, str], x: str | None, y: str | None, color: str | None
) -> tuple[str | None, str, str | None]:
    x, y, color = (name and _named(name, list(types)) for name in (x, y, color))
    picks_all = not (x or y or color)

    def free(*kinds: str) -> list[str]:
        return [n for kind in kinds for n in types if types[n] == kind and n not in (x, y, color)]

    if not (y := y or next(reversed(free("quantitative")), None)):
        raise ToolError("A chart needs a column of numbers, and this result has none to spare.")
    x = x or next(iter(free("temporal", "nominal", "quantitative")), None)
    if picks_all and x and data[x].duplicated().any():
        color = next((n for n in free("nominal") if data[n].nunique() <= MAX_COLORS), None)
    return x, y, color


def _named(name: str, columns: list[str]) -> str:
    for column in sorted(columns, key=lambda column: column != name):
        if column.lower() == name.lower():
            return column
    raise ToolError(
        f"The result has no column `{name}`.{did_you_mean(name, columns)} "
        f"Its columns are {', '.join(columns[:40])}."
    )


def _kind(data: pd.DataFrame, types: dict[str, str], x: str | None, y: str) -> str:
    if x is None or "nominal" in (types[x], types[y]):
        return "bar"
    if types[x] == "temporal":
        return "line"
    return "bar" if data[x].is_unique and _are_labels(data[x]) else "scatter"


def _are_labels(column: pd.Series) -> bool:
    """Years, months and ratings are numbers that name things."""
    return bool(column.nunique() <= MAX_CATEGORIES and (column.dropna() % 1 == 0).all())


def _field(name: str, index: int, data: pd.DataFrame) -> str:
    if name.isidentifier():
        return name
    return f"column_{index}" + "_" * max(len(other) for other in data.columns)


def _encoding(
    kind: str,
    channel: Any,
    data: pd.DataFrame,
    types: dict[str, str],
    x: str | None,
    y: str,
    color: str | None,
) -> dict[str, Any]:
    if kind == "pie":
        slices = {"color": channel(x, type="nominal", sort=None)} if x else {}
        return {"theta": channel(y), **slices}
    encoding = {"y": channel(y)}
    if x and types[x] == "nominal":
        # The query's order is kept, and long names lie flat.
        encoding["x"] = channel(x, sort=None)
        if kind == "bar" and data[x].str.len().fillna(0).max() * data[x].nunique() > 80:
            encoding = {"x": encoding["y"], "y": encoding["x"]}
        else:
            encoding["x"]["axis"] = {"labelAngle": 0, "labelOverlap": kind != "bar"}
    elif x and types[x] == "quantitative" and kind != "scatter" and _are_labels(data[x]):
        labelled = types[y] == "quantitative"
        encoding["x"] = (
            channel(x, type="ordinal", axis={"labelAngle": 0}) if labelled else channel(x)
        )
    elif x:
        encoding["x"] = channel(x, scale={"zero": False}) if kind == "scatter" else channel(x)
    if color:
        few = data[color].nunique() <= MAX_COLORS
        encoding["color"] = channel(color, type="nominal") if few else channel(color)
    return encoding
