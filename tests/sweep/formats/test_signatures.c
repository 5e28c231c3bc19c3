/* A file that is taken for a container and is none would be reported as damaged. */
#include "scheduler/philox.h"
#include "sweep/formats/readers/containers.h"
#include "tests/unit.h"

#include <string.h>

enum { SIZE = 2048 };

static container_kind kind_of(const void *bytes, size_t size)
{
    uint8_t *start = test_calloc(size + 1, 1);
    memcpy(start, bytes, size);
    container_kind kind = container_find(&(reader_input){.size = size, .start = start, .start_size = size});
    test_free(start);
    return kind;
}

static void raw_arrays_are_no_containers_whatever_their_first_two_bytes(void **state)
{
    (void)state;
    double values[SIZE / sizeof(double)];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = (double)riffle_mix(14, i) * 0x1p-64;
    for (uint32_t first = 0; first <= UINT16_MAX; first++) {
        memcpy(values, &first, sizeof(uint16_t));
        assert_int_equal(kind_of(values, sizeof values), CONTAINER_KINDS);
    }
    assert_int_equal(kind_of((uint8_t[SIZE]){0}, SIZE), CONTAINER_KINDS);
    assert_int_equal(kind_of("", 0), CONTAINER_KINDS);
}

static void nor_are_texts_that_start_like_one(void **state)
{
    (void)state;
    static const char *const starts[] = {"BZh9", "CDF 0.5", "PK 3", "070701", "LZIP", "]"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        char text[SIZE];
        memcpy(memset(text, '1', SIZE), starts[i], strlen(starts[i]));
        assert_int_equal(kind_of(text, SIZE), CONTAINER_KINDS);
    }
}

static void hdf5_is_found_after_a_user_block_unless_that_is_a_tar_header(void **state)
{
    (void)state;
    static const char signature[8] = "\x89HDF\r\n\x1a\n";
    char file[SIZE] = "";
    memcpy(file + 700, signature, sizeof signature);
    assert_int_equal(kind_of(file, SIZE), CONTAINER_KINDS);
    memcpy(file + 512, signature, sizeof signature);
    assert_int_equal(kind_of(file, SIZE), CONTAINER_HDF5);
    assert_int_equal(kind_of(file, 512 + sizeof signature - 1), CONTAINER_KINDS);
    memcpy(file + 257, "ustar", sizeof "ustar");
    assert_int_equal(kind_of(file, SIZE), CONTAINER_ARCHIVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(raw_arrays_are_no_containers_whatever_their_first_two_bytes),
        cmocka_unit_test(nor_are_texts_that_start_like_one),
        cmocka_unit_test(hdf5_is_found_after_a_user_block_unless_that_is_a_tar_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
