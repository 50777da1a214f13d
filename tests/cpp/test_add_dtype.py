"""`migrate add-dtype`: which calls it edits, how, and what it leaves."""

import pytest

from migrate.core.catalogue import rules
from tests.support import lines

ATEN, V2 = "#include <ATen/Dispatch.h>|", "#include <ATen/Dispatch_v2.h>|"
REALS = 'AT_DISPATCH_FLOATING_TYPES(t, "n", g);|'
WRAPPER = ATEN + "#define REALS(T, ...) \\|  AT_DISPATCH_FLOATING_TYPES(T, n, __VA_ARGS__)"


def add(project, text, *arguments, dtype="bfloat16"):
    project.write({"a.cpp": lines(text)})
    return project.run("add-dtype", dtype, *(arguments or ["a.cpp"]))


def test_the_example_in_the_rule_text(project):
    text = rules()["missing-dtype"].text
    project.write({"a.cu": text.before})
    assert project.report("check", "--select", "missing-dtype")["findings"] == []
    result = project.run("add-dtype", "torch.bfloat16", ".", "--format", "text")
    assert (result.exit_code, project.read("a.cu")) == (0, text.after)
    assert result.stdout.startswith("Added the dtype to 1 call in 1 file.")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("AT_DISPATCH_V2(t, n, AT_WRAP(g), ScalarType::Half{});", ", ScalarType::BFloat16"),
        ("AT_DISPATCH_V2(t, n, AT_WRAP(g), torch::kFloat16{});", ", at::kBFloat16"),
        ("using at::kHalf; AT_DISPATCH_V2(t, n, AT_WRAP(g), kHalf{});", ", at::kBFloat16"),
        ("AT_DISPATCH_V2(|\tt,|\tn,|\tAT_WRAP(g),|\tkHalf{});", ",|\tkBFloat16"),
        (
            "THO_DISPATCH_V2(t, n, (g), AT_EXPAND(AT_ALL_TYPES){});",
            ", torch::headeronly::ScalarType::BFloat16",
        ),
        (
            "#define ALL(...) AT_DISPATCH_CASE(at::kInt, __VA_ARGS__) "
            "AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)|"
            "#define W(T, F) AT_DISPATCH_SWITCH(T, n, ALL(F){})",
            " AT_DISPATCH_CASE(at::kBFloat16, F)",
        ),
        (
            "#define W(T, F) \\|  AT_DISPATCH_SWITCH( \\|"
            "    T, n, AT_DISPATCH_CASE(at::kHalf, F){})",
            " \\|    AT_DISPATCH_CASE(at::kBFloat16, F)",
        ),
    ],
)
def test_a_list_gains_the_dtype_in_its_own_style(project, before, after):
    assert add(project, V2 + before.format("")).exit_code == 0
    assert project.read("a.cpp") == lines(V2 + before.format(after))


def test_the_comment_on_the_last_dtype_stays_with_it(project):
    add(project, V2 + "AT_DISPATCH_V2(t, n, AT_WRAP(g),|  kHalf // small|);")
    assert project.read("a.cpp").endswith(lines("  kHalf, // small|  kBFloat16|);"))


@pytest.mark.parametrize(
    ("text", "options"),
    [(ATEN + "{}(t, n, g);", ["--target-torch", "2.2"]), ("#define W(T) {}(t, n, g)", [])],
    ids=["an old floor", "a header without torch"],
)
def test_without_v2_it_is_the_next_macro(project, text, options):
    project.write({"a.h": lines(text.format("AT_DISPATCH_FLOATING_TYPES_AND_HALF"))})
    assert project.run("add-dtype", "bfloat16", "a.h", *options).exit_code == 0
    larger = text.replace("(t", "(at::kHalf, at::kBFloat16, t")
    assert project.read("a.h") == lines(larger.format("AT_DISPATCH_FLOATING_TYPES_AND2"))


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("AT_DISPATCH_FLOATING_TYPES_AND(Extra, t, n, g);", "`Extra` may be that dtype"),
        ("AT_DISPATCH_V2(t, n, AT_WRAP(g), kInt|#if A|, kBool|#endif|);", "not known whole"),
        ("AT_DISPATCH_ALL_TYPES_AND3(kBool, kHalf, kUInt16, t, n, g);", "no macro has one"),
        ("AT_DISPATCH_QINT_TYPES(t, n, g);", "underlying_t"),
        (
            "AT_DISPATCH_SWITCH(t, n, AT_DISPATCH_CASE(kInt, f) AT_DISPATCH_CASE(kHalf, g));",
            "bodies of their own",
        ),
        ("#define W(T) if (T == at::kHalf) { using S = H; }|W(t);", "by hand, at a.cpp:2"),
        ("OUR_DISPATCH(x.scalar_type(), [&] {});", "not defined in the project"),
    ],
)
def test_what_cannot_gain_the_dtype_fails_the_run(project, call, reason):
    result = add(project, ATEN + call, "a.cpp", "--target-torch", "2.2")
    assert (result.exit_code, project.read("a.cpp")) == (1, lines(ATEN + call))
    assert reason in result.stdout


def test_a_dtype_that_the_floor_lacks_is_not_added(project):
    result = add(project, ATEN + REALS, "a.cpp", "--target-torch", "1.7", dtype="float8_e5m2")
    assert (result.exit_code, "has no Float8_e5m2" in result.stdout) == (1, True)


def test_integers_only_are_warned_of(project):
    result = add(project, ATEN + "AT_DISPATCH_INTEGRAL_TYPES(t, n, g);")
    assert "had only integers" in result.stdout
    assert "kBFloat16" in project.read("a.cpp")


@pytest.mark.parametrize(
    ("place", "widened"),
    [("a.cpp:2", [3]), ("a.cpp:3", [4]), ("a.cpp:4:7", [5]), ("a.cpp:5", [5]), ("a.cpp:7", [4])],
)
def test_a_line_names_one_call_though_the_include_moves_it(project, place, widened):
    opening = "AT_DISPATCH_FLOATING_TYPES(t, n, [&] {|"
    add(project, ATEN + REALS + opening * 2 + "g();|});|});", place)
    rows = project.report("dtypes", ".")["dispatches"]
    assert [row["line"] for row in rows if "BFloat16" in row["dtypes"]] == widened


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bfloat16", "a.cpp:1"], "no dispatch on line 1; the nearest is on line 2"),
        (["bfloat16", "a.cpp", "a.cpp:9"], "no dispatch on line 9"),
        (["bfloat16", "b.cpp:2"], "b.cpp"),
        (["bfloat16", ".:2"], "is a folder"),
        (["bfloat16", "-"], "standard input"),
        (["bflot16", "a.cpp"], "did you mean 'bfloat16'"),
        (["half,bool", "a.cpp"], "one dtype at a time"),
    ],
)
def test_a_wrong_argument_changes_nothing(project, arguments, message):
    project.write({"a.cpp": lines(ATEN + REALS)})
    result = project.run("add-dtype", *arguments)
    assert (result.exit_code, project.read("a.cpp")) == (2, lines(ATEN + REALS))
    assert message in result.output


def test_a_use_of_a_wrapper_gives_a_command_that_widens_it(project):
    summing = "REALS(t, [&] { scalar_t sum = 0; for (;;) sum += 1; });"
    project.write({"w.h": lines(WRAPPER), "b.cpp": lines(f'#include "w.h"|{summing}')})
    result = add(project, '#include "w.h"|REALS(t, f); REALS(t, g);', "a.cpp:2")
    assert "which 3 uses share; run `migrate add-dtype bfloat16 w.h:2`" in result.stdout
    assert (result.exit_code, project.read("w.h")) == (1, lines(WRAPPER))

    assert "`sum +=` at b.cpp:2" in project.run("add-dtype", "bfloat16", "w.h:2").stdout
    assert project.report("dtypes", ".", "--missing", "bfloat16")["dispatches"] == []


def test_a_folder_with_a_wrapper_and_its_uses_is_done_in_one_run(project):
    project.write({"w.h": lines(WRAPPER)})
    assert add(project, '#include "w.h"|REALS(t, f);', ".").exit_code == 0
    assert project.report("dtypes", ".", "--missing", "bfloat16")["dispatches"] == []


def test_a_target_above_the_floor_suggests_a_command_that_runs(project):
    project.write({"requirements.txt": "torch>=2.1\n"})
    result = add(project, ATEN + REALS, "a.cpp:2", "--target-torch", "2.3")
    project.run(*result.stdout.rpartition(": migrate ")[2].split())
    assert project.read("requirements.txt") == "torch>=2.3\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_keeps_its_encoding_and_line_ends(project, encoding):
    text = rules()["missing-dtype"].text
    before, after = (side.replace("\n", "\r\n").encode(encoding) for side in text[2:])
    project.write({"a.cu": before})
    project.run("add-dtype", "bfloat16", "a.cu:5")
    assert (project.root / "a.cu").read_bytes() == after


def test_two_groups_without_a_comma_are_not_taken_for_the_first(project):
    call = 'AT_DISPATCH_V2(t, "f", g, AT_EXPAND(AT_INTEGRAL_TYPES) AT_EXPAND(AT_FLOATING_TYPES));'
    project.write({"a.cpp": call})
    assert project.run("add-dtype", "float", "a.cpp").exit_code == 1
    assert project.read("a.cpp") == call


@pytest.mark.parametrize(
    ("body", "is_warned"),
    [
        ("if constexpr (std::is_same_v<scalar_t, float>) s(); else d();", True),
        ("sizeof(scalar_t) == 4 ? s() : d();", True),
        ("if (x.scalar_type() == at::kFloat) s(); else d();", True),
        ("blas<scalar_t>();", True),
        ("using A = std::conditional_t<std::is_same_v<scalar_t, double>, double, float>;", False),
        ("if (std::is_same_v<scalar_t, at::BFloat16>) b(); else g<scalar_t>();", False),
        ("if (n * sizeof(scalar_t) > 64) g();", False),
    ],
)
def test_a_test_of_the_type_is_warned_of(project, body, is_warned):
    blas = "template <class T> void blas() { bool f = std::is_same<T, float>::value; }\n"
    project.write({"a.cpp": f'{blas}AT_DISPATCH_FLOATING_TYPES(t, "f", [&] {{ {body} }});'})
    result = project.run("add-dtype", "bfloat16", "a.cpp")
    assert (result.exit_code, "branch of its own" in result.stdout) == (is_warned, is_warned)
