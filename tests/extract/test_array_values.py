"""pandas' and NumPy's values, wherever a parser may put them."""

import json

import pytest

from scrapeline.extract.results import ParserFault

pytestmark = pytest.mark.slow
IMPORTS = "import numpy as np, pandas as pd\n"
FRAME = (
    'pd.DataFrame({"n": [1, 2], "x": np.float32([0.1, "nan"]), "at": pd.to_datetime(["2030-01-02", None])})'
)
ROWS = [{"n": 1, "x": 0.1, "at": "2030-01-02T00:00:00"}, {"n": 2, "x": None, "at": None}]
VALUES = {
    "[pd.NaT, pd.NA, np.nan, np.float32('nan')]": "[null, null, null, null]",
    "[np.longdouble('nan'), np.ma.masked]": "[null, null]",
    "[np.datetime64('NaT'), np.timedelta64('NaT'), np.float16('inf')]": "[null, null, null]",
    "[np.int8(-1), np.int64(2**62), np.uint64(2**64 - 1)]": f"[-1, {2**62}, {2**64 - 1}]",
    "[np.float16(0.1), np.float32(19.99), np.float64(2.5), np.longdouble('0.25')]": "[0.1, 19.99, 2.5, 0.25]",
    "[np.bool_(True), np.str_('a'), np.bytes_(b'b'), np.complex64(1j)]": '[true, "a", "b", "1j"]',
    "[np.datetime64('2030-01-02'), np.datetime64('2030-01-02T03', 'ns')]": '["2030-01-02", "2030-01-02T03:00:00"]',
    "[np.timedelta64(90, 's'), np.timedelta64(10**9, 'ns'), pd.Timedelta('1D')]": '["PT1M30S", "PT1S", "P1D"]',
    "pd.Timestamp('2030-01-02 03:00', tz='Europe/Oslo')": '"2030-01-02T03:00:00+01:00"',
    "[pd.Period('2030Q1'), pd.Interval(1, 2)]": '["2030Q1", "(1, 2]"]',
    "[np.array(1), np.eye(2, dtype=int), np.ma.array([1, 2], mask=[0, 1])]": "[1, [[1, 0], [0, 1]], [1, null]]",
    "np.array([(1, 'a')], dtype=[('n', int), ('s', 'U1')])": '[{"n": 1, "s": "a"}]',
    "[pd.array([1, None]), pd.Categorical(['a', None]), pd.Index([3])]": '[[1, null], ["a", null], [3]]',
    "[pd.Series([1, 2, 3])[1:], pd.Series({'a': 1})]": '[[2, 3], {"a": 1}]',
    "pd.Series([2030]).rename('y').value_counts()": '{"2030": 1}',
    "pd.DataFrame({'k': ['a', 'a'], 'n': [1, 2]}).groupby('k').sum()": '[{"k": "a", "n": 3}]',
    "{np.int64(1): {np.int64(2)}}": '{"1": [2]}',
}  # fmt: skip


@pytest.mark.parametrize(("written", "stored"), VALUES.items())
def test_a_value_is_stored_as_pythons_own_would_be(parse, written, stored):
    (item,) = parse(f"{IMPORTS}yield {{'v': {written}}}").items
    assert item.values == f'{{"v": {stored}}}'


@pytest.mark.parametrize(
    "giving",
    [
        "return frame",
        "yield frame",
        "return [frame[:1], frame[1:], frame[:0]]",
        "yield from frame.itertuples(index=False)",
        "yield from (frame.iloc[n] for n in range(2))",
    ],
)
def test_a_frames_rows_are_records(parse, giving):
    found = parse(f"{IMPORTS}frame = {FRAME}.astype({{'x': str}}).astype({{'x': float}})\n{giving}")
    assert [json.loads(item.values) for item in found.items] == ROWS


def test_a_missing_value_is_missing_for_a_key_and_for_a_model(parse):
    code = f"{IMPORTS}yield dict(name='a', price=np.int64(2), link=np.nan)\nyield dict(name=pd.NA, price=1)"
    valid, invalid = parse(code, page='parser = "shop:parse"\nmodel = "shop:Tea"\nkey = "name"').items
    assert (valid.values, valid.problems) == ('{"name": "a", "price": 2, "link": null}', ())
    assert invalid.problems[0].startswith("name:")


def test_nan_is_a_float_where_a_model_takes_one_and_may_be_a_part_of_a_key(parse):
    code = f"""{IMPORTS}yield dict(id=1, size=np.nan, note=np.nan, notes=[np.nan])
yield dict(id=np.nan, size=np.nan, note="")"""
    more = """
class Row(pydantic.BaseModel):
    id: float
    size: float
    note: str | None
    notes: list[str | None] = []
"""
    page = 'parser = "shop:parse"\nmodel = "shop:Row"\nkey = ["id", "size"]'
    valid, unknown = parse(code, page=page, more=more).items
    assert (valid.key, valid.problems) == ("[1, null]", ())
    assert valid.values == '{"id": 1.0, "size": null, "note": null, "notes": [null]}'
    assert unknown.problems[0] == "id: is part of the key, and has no value"


def test_a_returned_series_is_a_list_of_what_apply_made_or_else_a_row(parse):
    frame = f"{IMPORTS}frame = pd.DataFrame(dict(n=[1, 2]), index=['a', 'b'])\n"
    found = parse(frame + "return frame.n.apply(lambda n: Request('/next') if n == 1 else dict(n=n))")
    assert ([item.values for item in found.items], len(found.links)) == (['{"n": 2}'], 1)
    assert [item.values for item in parse(frame + "return frame.iloc[0]").items] == ['{"n": 1}']


def test_requests_take_them_too(parse):
    code = f"""{IMPORTS}row = {FRAME}.iloc[1]
yield Request("/a", form=row, params={{"p": np.arange(2)}}, context=row)
yield Request("/b", json={{"rows": {FRAME}}})
yield Request.from_form(page, form={{"n": np.int64(3), "gone": pd.NaT}})
yield Request(pd.NA)"""
    found = parse(code, body="<form method=post><input name=gone value=1>")
    form, as_json, filled = found.links
    assert (form.url, form.payload.body, json.loads(form.context)) == (
        "https://shop.test/a?p=0&p=1",
        "n=2",
        ROWS[1],
    )
    assert (json.loads(as_json.payload.body), filled.payload.body) == ({"rows": ROWS}, "n=3")
    assert found.unusable == {"invalid URL": 1}


@pytest.mark.parametrize(
    ("columns", "fix"), [("['a', 'a']", "'a' twice"), ("[['a', 'a'], ['b', 'c']]", "several levels")]
)
def test_columns_that_make_no_field_names_are_refused(parse, columns, fix):
    with pytest.raises(ParserFault, match=fix):
        parse(f"{IMPORTS}return pd.DataFrame([[1, 2]], columns={columns})")
