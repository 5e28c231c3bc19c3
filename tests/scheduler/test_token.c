#include "scheduler/token.h"
#include "tests/unit.h"

#include <string.h>

static riffle_token token_number(uint32_t i)
{
    return (riffle_token){(riffle_config)(i % RIFFLE_CONFIG_COUNT),
                          (riffle_policy)(i / 5 % 4),
                          1 + i * 37 % RIFFLE_MAX_TEAM,
                          riffle_mix(0, i) >> i % 64,
                          i / 20 % 2,
                          i / 40 % 2,
                          i / 80 % 2 * (1 + i * 41 % RIFFLE_MAX_RANKS),
                          i / 160 % 2};
}

TEST(a_token_reads_back_as_written)
{
    for (uint32_t i = 0; i < 2000; i++) {
        riffle_token written = token_number(i), read;
        char text[RIFFLE_TOKEN_SIZE];
        riffle_token_format(text, &written);
        assert_null(riffle_token_parse(&read, text, strlen(text)));
        assert_true(read.config == written.config && read.policy == written.policy &&
                    read.team == written.team && read.ranks == written.ranks && read.seed == written.seed &&
                    read.trials_only == written.trials_only && read.may_overlap == written.may_overlap &&
                    read.holds_counter == written.holds_counter);
        assert_int_equal(text[1], written.holds_counter ? '2' : '1');
    }
}

TEST(any_cut_or_single_typo_is_refused)
{
    riffle_token token = token_number(63), read;
    char text[RIFFLE_TOKEN_SIZE];
    riffle_token_format(text, &token);
    size_t length = strlen(text);
    for (size_t at = 0; at < length; at++) {
        assert_non_null(riffle_token_parse(&read, text, at));
        char right = text[at];
        for (text[at] = ' '; text[at] < '~'; text[at]++)
            assert_int_equal(riffle_token_parse(&read, text, length) == NULL, text[at] == right);
        text[at] = right;
    }
}

TEST(a_later_version_is_named_as_such)
{
    riffle_token read;
    assert_non_null(strstr(riffle_token_parse(&read, "r3-anything", 11), "newer"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_reads_back_as_written),
        cmocka_unit_test(any_cut_or_single_typo_is_refused),
        cmocka_unit_test(a_later_version_is_named_as_such),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
