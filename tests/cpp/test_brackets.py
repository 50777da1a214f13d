"""Pairing brackets and splitting at commas. In each text, spaces part the words."""

import pytest

from migrate.cpp.syntax.brackets import (
    closing_bracket,
    end_of_expression,
    is_wrapped,
    left_open,
    list_items,
    macro_arguments,
    opening_bracket,
    unwrapped,
)


def words_of(text):
    return text.encode().split()


def texts(words, pieces):
    return [b"".join(words[piece.start : piece.stop]).decode() for piece in pieces]


@pytest.mark.parametrize("text", ["( a ( b ) [ c ] )", "[ a [ 0 ] ( b ) ]", "{ { } ( a ) }"])
def test_the_outer_brackets_pair_in_both_directions(text):
    words = words_of(f"x {text} y")
    assert closing_bracket(words, 1) == len(words) - 2
    assert opening_bracket(words, len(words) - 2) == 1


def test_a_bracket_without_a_partner_gives_the_end_of_the_words():
    assert closing_bracket(words_of("( a ( b )"), 0) == 5
    assert opening_bracket(words_of("( a ) b )"), 4) == -1


@pytest.mark.parametrize(
    ("text", "for_the_preprocessor", "for_the_compiler"),
    [
        ("( )", [""], [""]),
        ("( a , f ( b , c ) ) , d", ["a", "f(b,c)"], ["a", "f(b,c)"]),
        ("( g < a , b > ( ) , c )", ["g<a", "b>()", "c"], ["g<a,b>()", "c"]),
        ("( A < B < a , b >> ( ) , c )", ["A<B<a", "b>>()", "c"], ["A<B<a,b>>()", "c"]),
        ("( { a , b } , [ c , d ] )", ["{a", "b}", "[c", "d]"], ["{a,b}", "[c,d]"]),
        ("( a , b", ["a", "b"], ["a", "b"]),
        ("( a < b , c )", ["a<b", "c"], ["a<b", "c"]),
        ("( a < b , g < c , d > ( ) , e )", ["a<b", "g<c", "d>()", "e"], ["a<b", "g<c,d>()", "e"]),
    ],
)
def test_the_two_views_of_a_comma(text, for_the_preprocessor, for_the_compiler):
    words = words_of(text)
    assert texts(words, macro_arguments(words, 0)) == for_the_preprocessor
    assert texts(words, list_items(words, 0)) == for_the_compiler


def test_a_long_call_is_read_only_as_far_as_asked():
    words = words_of("( a , b , c )")
    assert texts(words, macro_arguments(words, 0, longest=4)) == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("< T , f ( a > b ) >", ["T", "f(a>b)"]), ("< b ; c > d", []), ("< b ) > d", [])],
)
def test_an_angle_bracket_is_a_template_or_a_comparison(text, expected):
    words = words_of(text)
    assert texts(words, list_items(words, 0)) == expected


@pytest.mark.parametrize("text", ["a = f < b , c > ( d , e ) , g", "a = b < c ; g", "a [ 1 ] ) g"])
def test_an_expression_ends_outside_its_own_brackets(text):
    words = words_of(text)
    assert end_of_expression(words, 0) == len(words) - 2


@pytest.mark.parametrize(
    ("text", "macro", "inside"),
    [
        ("( a , ( b ) )", b"", "a,(b)"),
        ("W ( a )", b"W", "a"),
        ("W ( )", b"W", ""),
        ("( a ) + ( b )", b"", None),
        ("W ( a ) ( )", b"W", None),
        ("V ( a )", b"W", None),
        ("W (", b"W", None),
    ],
)
def test_only_what_is_wrapped_whole_is_unwrapped(text, macro, inside):
    words = words_of(text)
    tokens = range(len(words))
    assert is_wrapped(words, tokens, macro) == (inside is not None)
    expected = text.replace(" ", "") if inside is None else inside
    assert texts(words, [unwrapped(words, tokens, macro)]) == [expected]


def test_open_brackets_are_counted_by_kind():
    words = words_of("{ A < B < C < int >> ) {")
    assert [left_open(words, opener) for opener in (b"{", b"<", b"(", b"[")] == [2, 1, -1, 0]
