#include "scheduler/philox.h"
#include "sweep/formats/numbers.h"
#include "sweep/model/value_type.h"
#include "tests/unit.h"

#include <ctype.h>
#include <float.h>
#include <math.h>

static const line_filter no_filter;

static text_reader read_bytes(const char *bytes, size_t size, const line_filter *filter)
{
    return text_open(fmemopen((void *)bytes, size, "r"), filter);
}

/* Spells each token as w(word), i(integer), r(value) or / for a line's end. */
static void assert_tokens(const char *text, const line_filter *filter, const char *expected)
{
    char spelt[512] = "", *end = spelt;
    text_reader reader = read_bytes(text, strlen(text), filter);
    for (text_token token; (token = text_next(&reader)).kind != TEXT_END; end += strlen(end)) {
        size_t room = sizeof spelt - (size_t)(end - spelt);
        if (token.kind == TEXT_LINE_END)
            snprintf(end, room, "/");
        else if (token.kind == TEXT_WORD)
            snprintf(end, room, "w(%.*s)", (int)token.length, token.start);
        else
            snprintf(end, room, "%c(%g)", token.kind == TEXT_REAL ? 'r' : 'i', number_value(token));
    }
    text_close(&reader);
    assert_string_equal(spelt, expected);
}

TEST(numbers_are_read_as_people_print_them)
{
    assert_tokens("x=1.5,-2;.25\r\n", &no_filter, "w(x)w(=)r(1.5)w(,)i(-2)w(;)r(0.25)/");
    assert_tokens("1.0D+02 0x1.8p1 1e-3 2.5ms 1e5", &no_filter, "r(100)r(3)r(0.001)r(2.5)w(ms)r(100000)/");
    assert_tokens("0.1234-105 0.5000+200 1.5-100 ******", &no_filter,
                  "r(1.234e-106)r(5e+199)r(1.5)i(-100)w(******)/");
    assert_tokens("nan -inf Infinity info", &no_filter, "r(nan)r(-inf)r(inf)w(info)/");
    assert_tokens("1.5-2.5 took 12.", &no_filter, "r(1.5)r(-2.5)w(took)i(12)/");
}

TEST(checksums_and_names_are_words)
{
    assert_tokens("12e45678 1e5a3b00 0x7ffe seq01 3d", &no_filter,
                  "w(12e45678)w(1e5a3b00)w(0x7ffe)w(seq01)w(3d)/");
}

TEST(a_time_of_day_is_one_word_and_a_carriage_return_ends_a_line)
{
    assert_tokens("18T03:33:20.5Z 3:33:20,004 1:02:03,5.5 10:25.5", &no_filter,
                  "w(18T03:33:20.5)w(Z)w(3:33:20,004)w(1:02:03)w(,)r(5.5)i(10)w(:)r(25.5)/");
    assert_tokens("1\r2\r\nlibc.so.6", &no_filter, "i(1)/i(2)/w(libc)w(.)w(so)w(.)i(6)/");
}

static number_error error_between(const char *a, const char *b)
{
    return number_error_of_text((text_token){.kind = TEXT_REAL, .start = a, .length = strlen(a)},
                                (text_token){.kind = TEXT_REAL, .start = b, .length = strlen(b)});
}

static void assert_near(double found, double expected)
{
    assert_true(fabs(found - expected) <= 1e-12 * expected);
}

TEST(a_number_keeps_all_its_digits)
{
    assert_near(
        error_between("2.000000000000000000000000000000000000001", "2.000000000000000000000000000000000000003")
            .relative,
        1e-39);
    assert_near(
        error_between("100000000000000000000000000000001", "100000000000000000000000000000002").absolute, 1);
    assert_near(error_between("1.0D-5000", "0.11Q-4999").relative, 0.1);
    assert_near(error_between("0.4000+400", "0.5000+400").relative, 0.25);
    assert_near(error_between("0x8.000000000000001p-3", "0x8p-3").absolute, 0x1p-63);
    assert_true(error_between("1.0000000000000002", "1").absolute == DBL_EPSILON);
    assert_true(error_between("1.50", "15e-1").relative == 0 && error_between("nan", "-NaN").relative == 0);
    assert_true(error_between("0.0", "1e-999").relative == 1 && error_between("0.0", "1e-999").absolute > 0);
    assert_true(isinf(error_between("1e99999999999999999999", "2e99999999999999999999").relative));

    char a[2000], b[sizeof a];
    snprintf(a, sizeof a, "1.%01500de+3", 1);
    snprintf(b, sizeof b, "1.%01500de+3", 2);
    assert_true(error_between(a, b).relative > 0 && error_between(a, b).expected_size == 1000);
}

TEST(filters_choose_whole_lines)
{
    string_list ignore = {(char *[]){"^time", "skip$"}, 2}, match = {(char *[]){"[0-9]"}, 1};
    line_filter filter = line_filter_make(&ignore, &match);
    assert_tokens("time 1\na 2\nb\nc 3 skip\r\nd 4", &filter, "w(a)i(2)/w(d)i(4)/");
    line_filter_free(&filter);
}

TEST(a_line_of_many_megabytes_splits_no_number)
{
    enum { NUMBERS = 400000, WIDTH = 7 };
    char *text = malloc((size_t)NUMBERS * WIDTH + 1);
    for (size_t i = 0; i < NUMBERS; i++)
        memcpy(text + i * WIDTH, "-1.250 ", WIDTH + 1);
    text_reader reader = read_bytes(text, (size_t)NUMBERS * WIDTH, &no_filter);
    for (size_t i = 0; i < NUMBERS; i++)
        assert_true(number_value(text_next(&reader)) == -1.25);
    assert_int_equal(text_next(&reader).kind, TEXT_LINE_END);
    assert_int_equal(text_next(&reader).kind, TEXT_END);
    text_close(&reader);
    free(text);
}

TEST(every_byte_but_blanks_lands_in_one_token)
{
    static const char alphabet[] = "0019..eEdxp+-- \n\r\0\377infa";
    for (uint32_t seed = 0; seed < 3000; seed++) {
        char bytes[40];
        size_t expected = 0, found = 0;
        for (uint32_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = alphabet[riffle_draw_below(seed, 0, i, sizeof alphabet - 1)];
            expected += !isspace((uint8_t)bytes[i]);
        }
        text_reader reader = read_bytes(bytes, sizeof bytes, &no_filter);
        for (text_token token; (token = text_next(&reader)).kind != TEXT_END;)
            found += token.length;
        text_close(&reader);
        assert_int_equal(found, expected);
    }
}

TEST(an_estimate_has_the_digits_and_nearly_the_value)
{
    static const struct {
        const char *text;
        double value;
        uint32_t digits;
    } cases[] = {{"0", 0, 0},
                 {"-0.00120", -0.0012, 3},
                 {"1200.", 1200, 4},
                 {".5e+03", 500, 1},
                 {"10.25E-30", 10.25e-30, 4},
                 {"1.5D+02", 150, 2},
                 {"0.1234-105", 0.1234e-105, 4},
                 {"3e5", 3e5, 1},
                 {"0x1.8p+1", 3, 17},
                 {"123456789012345678901234.5", 1.234567890123456789e23, 25}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        number_estimate found = number_estimate_of(text_whole(cases[i].text));
        assert_int_equal(found.digits, cases[i].digits);
        assert_true(fabs(found.value - cases[i].value) <= 1e-15 * fabs(cases[i].value));
    }
}

TEST(a_files_type_is_guessed_from_its_values)
{
    float floats[64];
    double doubles[64];
    int32_t integers[64];
    for (int32_t i = 0; i < 64; i++) {
        doubles[i] = 1 / (i + 0.7);
        floats[i] = (float)doubles[i];
        integers[i] = i * 1000;
    }
    assert_int_equal(value_type_guess((uint8_t *)floats, sizeof floats, sizeof floats), TYPE_F32);
    assert_int_equal(value_type_guess((uint8_t *)doubles, sizeof doubles, sizeof doubles), TYPE_F64);
    assert_int_equal(value_type_guess((uint8_t *)integers, sizeof integers, sizeof integers), TYPE_BYTES);
    assert_int_equal(value_type_guess((const uint8_t *)"1 2\n", 4, 4), TYPE_TEXT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_as_people_print_them),
        cmocka_unit_test(checksums_and_names_are_words),
        cmocka_unit_test(a_time_of_day_is_one_word_and_a_carriage_return_ends_a_line),
        cmocka_unit_test(a_number_keeps_all_its_digits),
        cmocka_unit_test(filters_choose_whole_lines),
        cmocka_unit_test(a_line_of_many_megabytes_splits_no_number),
        cmocka_unit_test(every_byte_but_blanks_lands_in_one_token),
        cmocka_unit_test(an_estimate_has_the_digits_and_nearly_the_value),
        cmocka_unit_test(a_files_type_is_guessed_from_its_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
