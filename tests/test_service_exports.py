"""Simulated tables, spelled as survey services, statistics offices and spreadsheets export them."""

import csv
import io
import random
import zipfile

import pytest
import xlsxwriter

import workbench
from support import assert_allclose, get_cell_texts
from workbench.data.answer_scales import find_scale_levels
from workbench.data.column import Kind
from workbench.errors import UserError
from workbench.formats.column_types import raw_columns

ROWS = [
    (("North", "South", "East")[index % 3], round(30 + index * 7.3 % 23, 1), 20 + index * 11 % 47)
    for index in range(24)
]
BODY = "".join(f"{region},{y},{age}\n" for region, y, age in ROWS)
TABLE = "region,y,age\n" + BODY


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, file_encoding="utf_8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(file_encoding))
        return workbench.read(tmp_path / "table.csv", **options)

    return write_and_read


@pytest.fixture
def read_column(read_text):
    def write_and_read(cells, name="x", separator=",", **options):
        buffer = io.StringIO()
        rows = [(index * 7 % 11, cell) for index, cell in enumerate(cells.split("/"))]
        csv.writer(buffer, delimiter=separator).writerows([("y", name), *rows])
        return read_text(buffer.getvalue(), **options)

    return write_and_read


def format_column(source, name="x"):
    return "/".join(cell or "" for cell in get_cell_texts(source.data[name]))


def get_messages(source):
    return " ".join(issue.message for issue in source.issues)


def has_question(source):
    return any(issue.is_ambiguous for issue in source.issues)


def apply_resolution(source, label):
    [resolution] = [
        resolution
        for issue in source.issues
        for resolution in issue.resolutions
        if label in resolution.label
    ]
    options = resolution.apply_to_options(source.options)
    return workbench.read(
        source.path, **{key: value for key, value in vars(options).items() if value}
    )


@pytest.mark.parametrize(
    ("cells", "expected", "message"),
    [
        ("65400/2,500-/72000/250,000+", "65400/2500/72000/250000", "Open-ended"),
        ("65,400/2,500-/72,000/250,000+", "65400/2500/72000/250000", "Open-ended"),
        ("65400/2500-/72000/(X)/-", "65400/2500/72000//", "Open-ended"),
        ("$900/$100-/$3,500+/$1,200", "900/100/3500/1200", "Open-ended"),
        ("23.5/10.0-/50.0+/31.2", "23.5/10/50/31.2", "Open-ended"),
        ("34/90+/71/18", "34/90/71/18", "Open-ended"),
        ("34/85 and over/71/18 or under", "34/85/71/18", "Open-ended"),
        ("900 sq ft/1200 sq ft", "900/1200", "unit"),
        ("120.00/12.50-/80.25", "120/-12.5/80.25", "trailing minus"),
        (" $-   / $388.00 / $1,225.00 ", "0/388/1225", "as 0"),
        ("£ -/£ 3.50/£ 12.00", "0/3.5/12", "as 0"),
        ("- €/3,50 €/12,00 €", "0/3.5/12", "as 0"),
        (" -   / 388.00 / 1,225.00 ", "0/388/1225", "as 0"),
        ("-/388/12", "/388/12", "as missing"),
        ("25.4 b/31.0 b/12.2 b", "25.4/31/12.2", "Footnote"),
        ("34.9 p/: /12 e/7/: c/8.5 bep", "34.9//12/7//8.5", "Footnote"),
        ("34.9 (p)/12.5/7.1*/3.3 [e]", "34.9/12.5/7.1/3.3", "Footnote"),
        ("52 kg/61.5 kg//70 Kg", "52/61.5//70", "unit"),
        ("52kg/61kg/70kg/n.a.", "52/61/70/", "unit"),
        ("1,5 m²/20,25 m²/7 m²", "1.5/20.25/7", "unit"),
        ("1 year/12 years/3 years", "1/12/3", "unit"),
        ("-3.5 °C/12 °C/0 °C", "-3.5/12/0", "unit"),
        ("2/5 - Very much/1 - Not at all/3", "2/5/1/3", "labels"),
        ("2/5 = Agree/1=Disagree/4", "2/5/1/4", "labels"),
        ("2/7 (best)/1 (worst)/4", "2/7/1/4", "labels"),
        ("2/Very likely (10)/Unlikely (0)/7", "2/10/0/7", "labels"),
        ("2/10 Extremely likely/0 Not at all/7", "2/10/0/7", "labels"),
        ("2/5 - Very much/4/3", "2/5/4/3", "labels"),
    ],
)
def test_annotated_numbers_are_numeric_with_notice(read_column, cells, expected, message):
    source = read_column(cells)
    assert (source.data["x"].kind, format_column(source)) == (Kind.NUMBER, expected)
    assert message in get_messages(source)
    assert not has_question(source)


@pytest.mark.parametrize(
    "cells",
    [
        "1A/2A/3A",
        "7 b/8 b/7 a",
        "4th/5th/6th",
        "1980s/1990s/2000s",
        "18-24/25-34/65+",
        "52 kg/110 lb/60 kg",
        "5 m/20 ms/3 m",
        "5 May/6 May/9 May",
        "9 am/10 am/11 am",
        "12 High Street/7 Mill Lane/3 Park Road",
        "Group - 1/Group - 2/Group - 3",
        "Yes, often/Yes, rarely/No",
        "Austin, Texas/Dallas, Texas/Boston",
        "Never/Former/Current",
        "Low/High/Low",
    ],
)
def test_ordinary_text_is_unchanged_and_has_no_notice(read_column, cells):
    source = read_column(cells)
    assert (source.data["x"].kind, format_column(source)) == (Kind.TEXT, cells)
    assert source.issues == ()


@pytest.mark.parametrize(
    ("cells", "label", "expected"),
    [
        ("$5.00/-/$7.50", "as 0", "5/0/7.5"),
        ("1/2-/2/3+/3/4", "as missing", "1//2//3/4"),
        ("900/2,500-/4000", "as missing", "900//4000"),
        ("52 kg/unknown/60 kg/71 kg", "as missing", "52//60/71"),
        ("1/2/3 maybe/4/5", "as missing", "1/2//4/5"),
        ("1 - Low/2/3/4 - High/No idea", "as missing", "1/2/3/4/"),
        ("12/1E3/3456", "a number", "12/1000/3456"),
    ],
)
def test_undecidable_cells_block_fit_until_resolved(read_column, cells, label, expected):
    source = read_column(cells)
    assert has_question(source)
    resolved_source = apply_resolution(source, label)
    assert (format_column(resolved_source), has_question(resolved_source)) == (expected, False)


def test_codes_labelled_throughout_are_a_category_with_those_codes(read_column):
    column = read_column("10 - High/2 - Low/5 - Middle").data["x"]
    assert (column.levels, column.level_codes) == (
        ("2 - Low", "5 - Middle", "10 - High"),
        (2, 5, 10),
    )


@pytest.mark.parametrize("repeat_count", [1, 20])
@pytest.mark.parametrize(
    ("cells", "level_count"),
    [
        ("1/2/3/1,3/2,3", 5),
        ("1/2/1,3/2,3", 4),
        ("101/102/103/101,103/102,103", 5),
        ("1/2/1,2,3/1,3/3,1", 4),
        ("1/2/1;3/2;3/3", 5),
        ("1/2/1, 3/2, 12/12", 5),
        ("1/2/1 3/2 3/3", 5),
        ("TV/Radio/TV, Radio/Web, TV/Radio, TV", 4),
        ("TV/Radio/TV;Radio/TV;Web/Web", 5),
    ],
)
def test_select_all_column_is_a_factor_with_split_offer(
    read_column, cells, level_count, repeat_count
):
    source = read_column("/".join([cells] * repeat_count))
    [issue] = source.issues
    assert (len(source.data["x"].levels), issue.is_ambiguous) == (level_count, False)
    assert issue.resolutions[0].values == ("split", "x")


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize(
    "cells", ["1/1,5/2/2,5/5", "1,3/2,7/3,3/2", "0,5/1,2/3", "1,7/2,9/4", "7,4/8/12,7/4,8/8,4"]
)
def test_decimal_commas_are_not_lists(read_column, cells, separator):
    source = read_column(cells, separator=separator)
    assert (format_column(source), source.issues) == (cells.replace(",", "."), ())


def test_codes_separated_by_spaces_get_a_separator_that_can_be_split(read_column):
    assert format_column(read_column("1/2/1 3/3 1/2 3")) == "1/2/1,3/1,3/2,3"


def test_pairs_in_semicolon_file_need_an_answer(read_column):
    source = read_column("1/2/3/1,3/2,3", separator=";")
    assert has_question(source)
    assert format_column(apply_resolution(source, "decimal")) == "1/2/3/1.3/2.3"
    assert format_column(apply_resolution(source, "lists")) == "1/2/3/1,3/2,3"


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree/Disagree/Neither agree nor disagree/Agree/Strongly agree",
        "Strongly Disagree/Disagree/Somewhat Disagree/Neutral/Somewhat Agree/Agree/Strongly Agree",
        "disagree strongly/disagree a little/agree a little/agree strongly",
        "Never/Rarely/Sometimes/Often/Always",
        "Never/Sometimes/About half the time/Most of the time/Always",
        "Very dissatisfied/Dissatisfied/Neutral/Satisfied/Very satisfied",
        "Extremely unlikely/Somewhat unlikely/Somewhat likely/Extremely likely",
        "Not at all likely/Not very likely/Somewhat likely/Very likely",
        "Not at all important/Slightly important/Moderately important/Very important",
        "Not too happy/Pretty happy/Very happy",
        "Poor/Fair/Good/Very good/Excellent",
        "Much worse/Worse/About the same/Better/Much better",
        "Strongly oppose/Somewhat oppose/Somewhat support/Strongly support",
        "Low/Medium/High",
    ],
)
def test_scale_order_is_found_from_any_permutation(scale):
    levels = scale.split("/")
    for seed in range(3):
        assert find_scale_levels(random.Random(seed).sample(levels, len(levels))) == tuple(levels)


def test_modifiers_without_their_word_are_not_a_scale():
    assert find_scale_levels(["not", "notvery", "somewhat", "very"]) is None


def test_unobserved_scale_point_keeps_its_score(read_column):
    column = read_column("Strongly agree/Agree/Neutral/Strongly disagree").data["x"]
    assert (column.values + 1).tolist() == [5, 4, 3, 1]


def test_scale_with_unknown_level_offers_the_scoring_step(read_column):
    [issue] = read_column("Never/Sometimes/Always/It depends").issues
    assert ("“It depends”" in issue.message, issue.resolutions[0].values) == (True, ("score", "x"))


def test_single_column_with_unit_is_not_split_at_spaces(read_text):
    assert format_column(read_text("x\n52 kg\n61 kg\n70 kg\n")) == "52/61/70"


def test_items_of_one_battery_get_equal_scores(read_text):
    data = read_text("a,b\nNever,Never\nRarely,Always\nOften,Often\nAlways,Never\n").data
    assert (data["b"].values + 1).tolist() == [1, 4, 3, 1]


def test_answer_off_the_scale_is_missing_until_kept(read_column):
    source = read_column("Never/Don't know/Always/Sometimes/n.a.")
    assert (format_column(source), has_question(source)) == ("Never//Always/Sometimes/", False)
    assert "Don't know" in apply_resolution(source, "Keep").data["x"].levels[3:]


@pytest.mark.parametrize(
    ("header", "names", "last_label"),
    [
        ("region,y,age\nResponse,Open-Ended Response,Open-Ended Response", "region y age", ""),
        ("region,How much?,\nResponse,y,age", "region y age", "How much? age"),
        ("region,y,age\n,(kg),years", "region y age", "age (years)"),
        ("region,y,age\nGeography,Estimate!!Total,Estimate!!Age", "region y age", "Estimate: Age"),
        (
            'region,y,age\nWhere?,How much?,How old are you?\n"{""ImportId"":""a""}",{},{}',
            "region y age",
            "How old are you?",
        ),
        ("region,Measures,\n,y,age", "region y age", ""),
        ("region,Measures,Measures\nregion,y,age", "region y age", ""),
        (",Before,After\nregion,mean,mean", "region Before_mean After_mean", ""),
        ("region,Men,\n,2020,2021", "region 2020 2021", ""),
        ("A survey,,\n,,\n,Before,After\nregion,mean,mean", "region Before_mean After_mean", ""),
    ],
)
def test_header_of_several_rows(read_text, header, names, last_label):
    source = read_text(f"{header}\n{BODY}")
    assert (source.data.names, len(source.data)) == (names.split(), len(ROWS))
    assert source.data[source.data.names[-1]].label == last_label
    assert_allclose(source.data[source.data.names[1]].values, [row[1] for row in ROWS])
    assert source.issues
    assert not has_question(source)


@pytest.mark.parametrize(
    "header",
    [
        ",Before,,After,\nid,mean,sd,mean,sd",
        "id,Before,,After,\n,mean,sd,mean,sd",
        ",Before,Before,After,After\n,mean,sd,mean,sd\nid,,,,",
    ],
)
def test_spanners_over_repeated_names(read_text, header):
    text = header + "\na,1,5,2,6\nb,3,9,4,1\nc,7,2,8,3\n"
    assert read_text(text).data.names == [
        "id",
        "Before_mean",
        "Before_sd",
        "After_mean",
        "After_sd",
    ]


def test_non_numeric_cell_in_first_row_is_not_a_label(read_text):
    source = read_text("name,score\nAda,absent\nBo,3\nCy,5\nDi,4\n")
    assert (len(source.data), has_question(source)) == (4, True)


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
@pytest.mark.parametrize("padding", [0, 31])
def test_sparse_table_of_years(read_text, quoting, padding):
    buffer = io.StringIO()
    csv.writer(buffer, quoting=quoting).writerows(
        [
            ["Data Source", "Indicators", *[""] * padding],
            [],
            ["Country Name", "Indicator Name", *range(1990, 2021)],
            *(
                [f"Country {index}", "Ratio at 2 dollars (% of all)", *[""] * 30, index % 2 or ""]
                for index in range(30)
            ),
        ]
    )
    source = read_text(buffer.getvalue())
    assert (source.data.names[0], len(source.data.names), len(source.data)) == (
        "Country Name",
        33,
        30,
    )


def format_group_rows(statistic, label="{}"):
    return "".join(
        f"{label.format(region)},{statistic([row[1] for row in ROWS if row[0] == region]):.2f},"
        f"{statistic([row[2] for row in ROWS if row[0] == region]):.1f}\n"
        for region in ("North", "South", "East")
    )


def compute_mean(values):
    return sum(values) / len(values)


@pytest.mark.parametrize("blank_row", ["\n", ",,\n", "\n\n"])
@pytest.mark.parametrize(
    "block",
    [
        format_group_rows(compute_mean),
        format_group_rows(sum),
        format_group_rows(compute_mean, "Mean {}"),
        "Mean,41.23,43.1\nSD,6.1,14.2\nMin,30,20\nMax,52,66\n",
        "Group means\n" + format_group_rows(compute_mean),
        "region,y,age\n" + format_group_rows(compute_mean),
        "code,price,stock\n" + "a,1,2\nb,3,4\n" * 30,
        "code,meaning\n1,low\n2,high\n",
        "Prices\ncode,price,stock,weight,size\na,1,2,3,4\n",
    ],
)
def test_block_below_blank_row_is_skipped_with_notice(read_text, blank_row, block):
    source = read_text(TABLE + blank_row + block)
    assert_allclose(source.data["y"].values, [row[1] for row in ROWS])
    assert "below a blank row" in get_messages(source)
    assert not has_question(source)


def test_second_table_can_be_read_instead(read_text):
    source = read_text(TABLE + "\nPrices\ncode,price\na,1\nb,3\n")
    assert format_column(apply_resolution(source, "instead"), "price") == "1/3"


@pytest.mark.parametrize("block", ["North,41.377,40.5\nSouth,39.123,44.5\n", TABLE])
def test_unverified_block_needs_an_answer(read_text, block):
    source = read_text(f"{TABLE}\n{block}")
    assert has_question(source)
    assert len(apply_resolution(source, "Leave").data) == len(ROWS)
    assert len(apply_resolution(source, "Keep").data) > len(ROWS)


def test_blank_row_anywhere_in_data_changes_nothing(read_text):
    lines = TABLE.splitlines(keepends=True)
    for index in range(1, len(lines) + 1):
        source = read_text("".join([*lines[:index], "\n", *lines[index:]]))
        assert (len(source.data), source.issues) == (len(ROWS), ())


@pytest.mark.parametrize("seed", range(20))
def test_observations_below_blank_row_are_never_dropped(read_text, seed):
    generator = random.Random(seed)
    lines = [
        f"{generator.choice('abc')},{generator.randint(1, 5)},{generator.randint(1, 3)}\n"
        for _ in range(30)
    ]
    lines += lines[: generator.randint(1, 4)]
    lines.insert(30, "\n")
    assert len(read_text("g,y,x\n" + "".join(lines)).data) == len(lines) - 1


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("step", [1, 5])
def test_lines_wrapped_in_quotes(read_text, separator, step):
    lines = TABLE.replace(",", separator).replace("North", '"North, far"').splitlines()
    lines[::step] = ['"' + line.replace('"', '""') + '"' for line in lines[::step]]
    source = read_text("\r\n".join(lines))
    assert source.data["region"].levels == ("East", "North, far", "South")
    assert_allclose(source.data["age"].values, [row[2] for row in ROWS])


def test_single_quoted_column_is_not_unwrapped(read_text):
    assert read_text('"name"\n"Lee, Ann"\n"Roy, Bo"\n').data.names == ["name"]


@pytest.mark.parametrize("encoding", ["utf_16_le", "utf_16_be"])
def test_utf_16_without_byte_order_mark_is_named(read_text, encoding):
    with pytest.raises(UserError, match=f"no byte-order mark.*--encoding {encoding}"):
        read_text(TABLE, encoding)
    assert len(read_text(TABLE, encoding, encoding=encoding).data) == len(ROWS)


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1250", "Plzeň"), ("cp1251", "Москва"), ("gb18030", "北京")]
)
def test_assumed_encoding_is_named_with_alternatives(read_text, encoding, word):
    source = read_text(f"y,x\n1,{word}\n2,b\n", encoding)
    assert f"Windows-1252) was assumed: “{word.encode(encoding).decode('cp1252')}”" in get_messages(
        source
    )
    resolved_source = apply_resolution(source, word)
    assert (format_column(resolved_source), resolved_source.issues) == (f"{word}/b", ())


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("born", "25.03.66/14.07.88/30.01.03", "1966-03-25/1988-07-14/2003-01-30"),
        ("x", "25.03.68/14.07.88", "1968-03-25/1988-07-14"),
        ("maturity", "25.03.55/14.07.30", "2055-03-25/2030-07-14"),
        ("country", "DE/NA/FR/", "DE/NA/FR/"),
        ("x", "ZA/NA/BW/KE", "ZA/NA/BW/KE"),
        ("x", "EMEA/NA/APAC", "EMEA/NA/APAC"),
        ("x", "CA/NA/TX/NY", "CA//TX/NY"),
        ("x", "AA/NA/AG/GG", "AA//AG/GG"),
        ("x", "101/1E5/205", "101/1E5/205"),
        ("x", "0012/1E5/77", "0012/1E5/77"),
        ("x", "101/1E5/2B7/300", "101/1E5/2B7/300"),
        ("x", "1E3/1E5/100", "1000/1e+05/100"),
        ("x", "12/1e+03/3456", "12/1000/3456"),
    ],
)
def test_years_and_codes_follow_their_column(read_column, name, cells, expected):
    source = read_column(cells, name)
    assert (format_column(source, name), has_question(source)) == (expected, False)


def test_times_with_one_utc_offset_keep_it(read_column):
    column = read_column("2024-03-14T23:30:00-05:00/2024-03-15T08:00:00-05:00").data["x"]
    assert (column.time_zone, column.values[0]) == ("-05:00", 1_710_477_000)


def test_na_is_a_question_if_other_columns_use_it_as_missing(read_text):
    source = read_text("country,y\nDE,1\nNA,2\nFR,NA\n")
    assert has_question(source)
    resolved_source = apply_resolution(source, "Keep")
    assert [format_column(resolved_source, name) for name in ("country", "y")] == [
        "DE/NA/FR",
        "1/2/",
    ]


def test_integer_ids_are_not_parsed_one_by_one(read_text, monkeypatch):
    converted_counts, to_string_list = [], raw_columns.to_string_list

    def count_strings(array):
        converted_counts.append(len(array))
        return to_string_list(array)

    monkeypatch.setattr(raw_columns, "to_string_list", count_strings)
    text = "id,group,y\n" + "".join(
        f"{index},g{index % 3},{index % 7}.5\n" for index in range(20_000)
    )
    assert len(read_text(text).data) == 20_000
    assert 0 < sum(converted_counts) < 2000


@pytest.fixture
def read_sheet(tmp_path):
    def write_and_read(edit_sheet):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            for row, values in enumerate([("g", "y", "x"), *ROWS[:4]], 2):
                sheet.write_row(row, 1, values)
            edit_sheet(sheet)
        return workbench.read(tmp_path / "book.xlsx")

    return write_and_read


def test_merged_cells_fill_their_rows(read_sheet):
    source = read_sheet(lambda sheet: sheet.merge_range("B4:B6", "West"))
    assert format_column(source, "g") == "West/West/West/North"
    assert "Merged cells in “g”" in get_messages(source)


def test_merged_header_cells_become_names(read_sheet):
    def merge_header(sheet):
        sheet.merge_range("B2:B3", "g")
        sheet.merge_range("C2:D2", "Measures")

    source = read_sheet(merge_header)
    assert (source.data.names, len(source.data)) == (["g", "y", "x"], 4)
    assert "Merged" not in get_messages(source)


@pytest.mark.parametrize("stored_value", [0, ""])
def test_uncalculated_formula_blocks_fit(read_sheet, stored_value):
    source = read_sheet(lambda sheet: sheet.write_formula("D5", "=C5*2", None, stored_value))
    assert format_column(source) == "20//42/53"
    with pytest.raises(UserError, match=r"never calculated.*--uncalculated"):
        workbench.fit(source, "y ~ x")


def test_calculated_zero_is_a_value(read_sheet):
    def write_formulas(sheet):
        sheet.write_formula("D4", "=0", None, 0)
        sheet.write_formula("D5", "=3", None, 3)

    source = read_sheet(write_formulas)
    assert (format_column(source), source.issues) == ("0/3/42/53", ())


def test_hidden_rows_are_reported_and_can_be_dropped(read_sheet):
    source = read_sheet(lambda sheet: sheet.set_row(4, None, None, {"hidden": True}))
    assert (format_column(source), "hides row 5" in get_messages(source)) == ("20/31/42/53", True)
    assert format_column(apply_resolution(source, "Leave")) == "20/42/53"
    assert "--hidden-rows='drop'" in workbench.fit(source, "y ~ x").format_notes_with_options()[0]


@pytest.mark.parametrize("text", ["a\rb", 'a, "b"\rc', "a,b,c\nd,e,f"])
def test_line_break_in_sheet_cell_does_not_split_row(read_sheet, text):
    source = read_sheet(lambda sheet: sheet.write("B5", text))
    assert get_cell_texts(source.data["g"]) == ["North", text, "East", "North"]


def test_select_all_cells_in_sheet(read_sheet):
    source = read_sheet(lambda sheet: sheet.write_column("D4", [1, "1,3", 3, "2,3"]))
    assert (format_column(source), has_question(source)) == ("1/1,3/3/2,3", False)


def test_merged_and_hidden_rows_in_opendocument(tmp_path):
    def format_row(first_cell, y, attributes=""):
        return (
            f"<table:table-row {attributes}>{first_cell}<table:table-cell "
            f'office:value-type="float" office:value="{y}"/></table:table-row>'
        )

    def format_text_cell(text, attributes=""):
        return (
            f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p>'
            "</table:table-cell>"
        )

    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    rows = (
        f"<table:table-row>{format_text_cell('g')}{format_text_cell('y')}</table:table-row>"
        + format_row(format_text_cell("a", 'table:number-rows-spanned="2"'), 1)
        + format_row("<table:covered-table-cell/>", 2)
        + format_row(format_text_cell("b"), 4, 'table:visibility="collapse"')
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert format_column(workbench.read(tmp_path / "book.ods", hidden_rows="drop"), "g") == "a/a"
