import pytest

from tests.support import as_bytes, assert_rewrites

INCLUDE = b"#include <ATen/Dispatch_v2.h>\n"

LAYOUTS = {
    "one argument per line": (
        """
        AT_DISPATCH_ALL_TYPES_AND2(
            kHalf,
            kBool,
            x.scalar_type(),
            "fill",
            [&] {
              fill<scalar_t>(x);
            });
        """,
        """
        AT_DISPATCH_V2(
            x.scalar_type(),
            "fill",
            AT_WRAP([&] {
              fill<scalar_t>(x);
            }),
            AT_EXPAND(AT_ALL_TYPES),
            kHalf,
            kBool);
        """,
    ),
    "the last extra's comment goes after the semicolon": (
        """
        AT_DISPATCH_ALL_TYPES_AND(
            kBool, // masks
                   // only
            t, "f", [&] {});
        """,
        """
        AT_DISPATCH_V2(
            t, "f", AT_WRAP([&] {}),
            AT_EXPAND(AT_ALL_TYPES),
            kBool); // masks
                   // only
        """,
    ),
    "a comment does not swallow what follows the call": (
        """
        g(AT_DISPATCH_ALL_TYPES_AND(
            kBool, // masks
            t, "f", [&] {}), 1);
        """,
        """
        g(AT_DISPATCH_V2(
            t, "f", AT_WRAP([&] {}),
            AT_EXPAND(AT_ALL_TYPES),
            kBool // masks
        ), 1);
        """,
    ),
    "comments that lead an extra move with it": (
        """
        AT_DISPATCH_ALL_TYPES_AND2(
            // storage
            kHalf,
            /*mask=*/kBool, /*type=*/t, "f", [&] {});
        """,
        """
        AT_DISPATCH_V2(
            /*type=*/t, "f", AT_WRAP([&] {}),
            AT_EXPAND(AT_ALL_TYPES),
            // storage
            kHalf,
            /*mask=*/kBool);
        """,
    ),
    "commas first": (
        """
        AT_DISPATCH_ALL_TYPES_AND(kBool // masks
            , t, "f", [&] {});
        """,
        """
        AT_DISPATCH_V2(
            t, "f", AT_WRAP([&] {}),
            AT_EXPAND(AT_ALL_TYPES),
            kBool); // masks
        """,
    ),
    "a conditional is the whole body": (
        """
        AT_DISPATCH_ALL_TYPES(t, "f",
        #if A
            a<scalar_t>
        #else
            b<scalar_t>
        #endif
        );
        """,
        """
        AT_DISPATCH_V2(t, "f", AT_WRAP(
        #if A
            a<scalar_t>
        #else
            b<scalar_t>
        #endif
        ), AT_EXPAND(AT_ALL_TYPES));
        """,
    ),
    "each branch opens the same parenthesis": (
        """
        AT_DISPATCH_ALL_TYPES(t, "f", [&] {
        #define OPEN (
        #if A
          a(1,
        #else
          b(2,
        #endif
            3);
        });
        """,
        """
        AT_DISPATCH_V2(t, "f", AT_WRAP([&] {
        #define OPEN (
        #if A
          a(1,
        #else
          b(2,
        #endif
            3);
        }), AT_EXPAND(AT_ALL_TYPES));
        """,
    ),
    "nested calls in an aligned define": (
        r"""
        #define BOTH(A, B, ...)                                 \
          AT_DISPATCH_ALL_TYPES(A, "a", [&] {                   \
            using a_t = scalar_t;                               \
            AT_DISPATCH_FLOATING_TYPES(B, "b", [&] {            \
              __VA_ARGS__();                                    \
            });                                                 \
          })
        """,
        r"""
        #define BOTH(A, B, ...)                                 \
          AT_DISPATCH_V2(A, "a", AT_WRAP([&] {                  \
            using a_t = scalar_t;                               \
            AT_DISPATCH_V2(B, "b", AT_WRAP([&] {                \
              __VA_ARGS__();                                    \
            }), AT_EXPAND(AT_FLOATING_TYPES));                  \
          }), AT_EXPAND(AT_ALL_TYPES))
        """,
    ),
    "unaligned backslashes stay unaligned": (
        r"""
        #define ON(T, body...) \
          AT_DISPATCH_ALL_TYPES_AND( \
            kBool, \
            T, \
            #T, \
            body)
        """,
        r"""
        #define ON(T, body...) \
          AT_DISPATCH_V2( \
            T, \
            #T, \
            AT_WRAP(body), \
            AT_EXPAND(AT_ALL_TYPES), \
            kBool)
        """,
    ),
    "a call at column 0 after a continuation": (
        '#define ON(T) \\\nAT_DISPATCH_ALL_TYPES(T, "f", \\\nf<scalar_t>)\n',
        '#define ON(T) \\\nAT_DISPATCH_V2(T, "f", \\\nAT_WRAP(f<scalar_t>), \\\n'
        "AT_EXPAND(AT_ALL_TYPES))\n",
    ),
    "literals that look like punctuation": (
        """AT_DISPATCH_ALL_TYPES (t, "a,)", [&] { f(')', 1'000, R"x(")x"); });\n""",
        """AT_DISPATCH_V2 (t, "a,)", AT_WRAP([&] { f(')', 1'000, R"x(")x"); }), """
        "AT_EXPAND(AT_ALL_TYPES));\n",
    ),
}


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(("before", "after"), LAYOUTS.values(), ids=list(LAYOUTS))
def test_layout(before, after, newline):
    before, after = ((INCLUDE + as_bytes(text)).replace(b"\n", newline) for text in (before, after))
    assert_rewrites(before, after, "a.cpp")


def test_dtypes_wrap_at_the_column_limit():
    before = """
    #include <ATen/Dispatch_v2.h>
    AT_DISPATCH_ALL_TYPES_AND2(
        at::ScalarType::Half, at::ScalarType::Bool, t, "f", [&] {
        });
    """
    after = """
    #include <ATen/Dispatch_v2.h>
    AT_DISPATCH_V2(
        t, "f", AT_WRAP([&] {
        }),
        AT_EXPAND(AT_ALL_TYPES), at::ScalarType::Half,
        at::ScalarType::Bool);
    """
    assert_rewrites(before, after, "a.cpp", column_limit=60)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("latin-1", "café"),
        ("gbk", "梯度乗"),  # the last character ends in the byte of a backslash
        ("cp932", "勾配表"),  # so does this one
        ("utf-8-sig", "梯度"),
        ("utf-16", "梯度🔥"),
        ("utf-32", "梯度"),
    ],
)
def test_bytes_outside_the_edits_are_kept_in_any_encoding(encoding, word):
    frame = f'#include <ATen/Dispatch.h>\r\n%s// {word}\r\n%s(t, "{word}", %s);'
    before = frame % ("", "AT_DISPATCH_ALL_TYPES", "f")
    after = frame % (
        "#include <ATen/Dispatch_v2.h>\r\n",
        "AT_DISPATCH_V2",
        "AT_WRAP(f), AT_EXPAND(AT_ALL_TYPES)",
    )
    assert_rewrites(before.encode(encoding), after.encode(encoding), "a.cpp")
