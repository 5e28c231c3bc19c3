#include "sweep/formats/names/names.h"
#include "tests/unit.h"

/* The names of the last line's values, each once, with a bar after each. The caller frees them. */
static char *name_last_line(const char *text, size_t room)
{
    line_filter filter = {0};
    line_reader reader = lines_open(fmemopen((void *)text, strlen(text), "r"), &filter);
    name_book book = name_book_make(room);
    namer *naming = namer_make(&book);
    char *names = NULL;
    while (lines_next(&reader)) {
        namer_read(naming, &reader.line);
        free(names);
        size_t size;
        FILE *out = open_memstream(&names, &size);
        for (uint32_t place = 0, last = NAME_OF_WORDS; place < reader.line.count; place++)
            if (naming->names[place] != NAME_OF_WORDS && naming->names[place] != last)
                fprintf(out, "%s|", book.names.items[last = naming->names[place]]);
        fclose(out);
    }
    assert_true(book.names.count <= FIRST_NAME + room);
    namer_free(naming);
    name_book_free(&book);
    lines_close(&reader);
    return names;
}

typedef struct {
    const char *text, *names;
} example;

static void assert_names(const example *examples, size_t count)
{
    for (const example *each = examples; each < examples + count; each++) {
        char *names = name_last_line(each->text, MOST_NAMES);
        assert_string_equal(names, each->names);
        free(names);
    }
}

TEST(a_value_takes_the_words_beside_it)
{
    static const example examples[] = {
        {"heat flux = 2.5", "heat flux|"},
        {"peak stress: 3.5 GPa, strain: 0.01", "peak stress|strain|"},
        {"t = 0.5 s dt = 0.01 s", "t|dt|"},
        {"step 4 min 0.5 max 2.5", "step|min|max|"},
        {"   :: binding energy     -3.25 Eh  ::", "binding energy|"},
        {"band edge   0.25 Eh   6.8 eV", "band edge|band edge (eV)|"},
        {"centre = (0.5, 1.5, 2.5)", "centre|"},
        {"Solved in 0.2 with 12 sweeps, 40 cells", "Solved|sweeps|cells|"},
        {"Total of 500 parts = 6.75", "parts|Total|"},
        {"Drag at step 30: 0.42", "step|Drag|"},
        {"worker 2: 0.75", "worker|worker value|"},
        {"rho[12] = 0.5", "other values|rho|"},
        {"2-norm = 0.5 |v|_max = 3.5", "other values|2-norm||v|_max|"},
        {"<mass unit=\"kg\">2.5</mass>", "mass|"},
        {"digest 9f86d081884c", "digest|"},
        {"03:33:20 INFO job_48213 loss=0.25", "loss|"},
        {"(a:0.5,(b:0.25,c:0.25):0.125);", "branch lengths|"},
        {"modes = [0.5 1.5\n 2.5 3.5]", "modes|"},
        {"Final results\nyield 0.5", "yield|"},
        {"Held out: loss 0.5, error 0.25", "Held out: loss|Held out: error|"},
        {"Solving for T, before = 0.5, after = 0.25", "Solving for T, before|Solving for T, after|"},
        {"12 inner residual 0.5", "other values|inner residual|"},
        {"pass 3: -7.5 0.01", "pass|pass value 1|pass value 2|"},
        {"9/9 - 3s 1ms/step - loss: 0.25", "other values|loss|"},
        {"[fit] [note] score 0.5", "[fit] [note] score|"},
    };
    assert_names(examples, COUNT_OF(examples));
}

TEST(a_column_takes_the_name_above_it)
{
    static const example examples[] = {
        {"Step Temp Volume\n 0 1.5 20.5\n 10 1.25 21", "Step|Temp|Volume|"},
        {"Step Temp\n0 1.5\nWARNING: 3 atoms lost\nsaving the state now\n10 1.25", "Step|Temp|"},
        {"      Bond (SR)   Total Energy Pressure (bar)\n    1.25000e+03   -7.50000e+03    2.75000e+03",
         "Bond (SR)|Total Energy|Pressure (bar)|"},
        {"Time (s)   Wave height\n0.5 1.5", "Time (s)|Wave height|"},
        {"# t u v\n# nu = 0.1\n0.5 1.5 2.5", "t|u|v|"},
        {"age depth\n(yr) (m)\n---------\n1 2.5", "age|depth|"},
        {"| n | max error |\n|---|---|\n| 4 | 0.5 |", "n|max error|"},
        {"n 1/T\n1 0.5", "n|1/T|"},
        {"  N   E   dE   calls   rms\nCG: 1 0.5 0.25 40\nCG: 2 0.5 0.25 40", "N|E|dE|calls|"},
        {"  N   E   dE   calls   rms\nCG: 1 0.5 0.25 40\nCG: 2 0.5 0.25 40 0.125",
         "N|E|dE|calls|other values|"},
        {"TITLE: step bond angle total\nENERGY: 0 0.5 0.25 0.75", "step|bond|angle|total|"},
        {"Results\nmodes: 0.5 1.5 2.5 3.5", "modes|"},
        {"PLACE          FORCE (eV/A)\n0.5 0.5 0.5 1.5 1.5 1.5", "PLACE|FORCE (eV/A)|"},
        {"ITEM: ATOMS id vx vy\n1 0.5 1.5", "id|vx|vy|"},
        {"  n    filled     level\n  1     2.000    -0.500\n  2              0.2500", "n|level|"},
        {"         a         b\n0  0.50000  0.250000", "column 1|a|b|"},
    };
    assert_names(examples, COUNT_OF(examples));
}

TEST(a_table_with_no_header_has_numbered_columns)
{
    static const example examples[] = {
        {"1 0.5\n2 0.25", "column 1|column 2|"},
        {"0.5\n0.25", "values|"},
        {"1 2 3 4 5 6 7 8 9 10 11 12 13", "values|"},
        {"Final positions\n0.5 1.5", "Final positions, column 1|Final positions, column 2|"},
        {"a b\n0.5 1.5\n\nStress tensor:\n0.5 1.5", "Stress tensor, column 1|Stress tensor, column 2|"},
        {"Atomic forces (eV/A):\n0.5 1.5 0.0", "Atomic forces (eV/A)|"},
        {"# forces\n0.1 0.5 1.5", "forces, column 1|forces, column 2|forces, column 3|"},
        {"k = 0.5   levels (eV):\n\n1.5", "levels (eV)|"},
        {"charges:\n- 0.5\n- 1.5", "charges|"},
        {"Written by job_48213\n0.5", "values|"},
        {"2\nfour words of comment\nO 0.0 0.5 1.0\nH 0.5 1.0 1.5", "x|y|z|"},
    };
    assert_names(examples, COUNT_OF(examples));
}

TEST(json_is_named_by_its_keys)
{
    static const example examples[] = {
        {"{\"fit\": {\"r2\": 0.5, \"w\": [[1, 2], [3, 4]]}, \"n\": 7}", "fit.r2|fit.w|n|"},
        {"{\n \"forces\": [\n  0.5,\n  1.5", "forces|"},
        {"[{\"x\": 0.5, \"by\": {\"17\": 1.5}}, {\"x\": 2.5}]", "x|other values|by|x|"},
        {"{'loss': 0.5, 'note': 'try {2'}\n{'gain': 1.5}", "gain|"},
        {"{\nnot json = 0.5", "not json|"},
    };
    assert_names(examples, COUNT_OF(examples));
}

TEST(yaml_is_named_by_the_keys_above)
{
    static const example examples[] = {
        {"fit:\n  train:\n    loss: 0.5\n  held-out:\n    loss: 0.75", "fit.held-out.loss|"},
        {"fit:\n  loss: 0.5\ngain: 1.5", "gain|"},
        {"runs:\n- loss: 0.5\n  weights: [0.5, 1.5]", "runs.weights|"},
        {"total:\n  wall time: 0.5", "wall time|"},
    };
    assert_names(examples, COUNT_OF(examples));
}

TEST(a_format_that_declares_its_names_is_named_by_them)
{
    static const example examples[] = {
        {"@ xaxis label \"Time (ps)\"\n@ yaxis label \"(nm)\"\n@ s0 legend \"Rg\"\n@ view 0.1, 0.2\n@ s1 "
         "legend \"Rg 2\"\n0 0.5 1.5",
         "Time (ps)|Rg|Rg 2|"},
        {"@ xaxis label \"r (nm)\"\n@ yaxis label \"g(r)\"\n@TYPE xy\n0.5 1.5", "r (nm)|g(r)|"},
        {"VARIABLES = \"X\", \"Mach number\"\nZONE I=2, F=POINT\n0.5 1.5", "X|Mach number|"},
        {"variables = x, u\n0.5 1.5", "x|u|"},
        {"# 1:time 2:total mass\n0.5 1.5", "time|total mass|"},
        {"# [1]=time  [2]=dt\n0.5 1.5", "time|dt|"},
        {"# 3 atoms, 4 bonds", "atoms|bonds|"},
        {"POINTS 2 float\n0 0 0 1 0.5 0", "POINTS|"},
        {"SCALARS heat double 1\nLOOKUP_TABLE default\n0.5 1.5\n2.5", "heat|"},
        {"FIELD FieldData 1\nsalinity 1 2 double\n0.5 1.5", "salinity|"},
        {"VECTORS wind float\n0.5 1.5 2.5\nmass = 1.5", "mass|"},
        {"    7SOL     OW10019   0.250   0.500   0.125 -0.5000  0.2500  0.7500", "positions|velocities|"},
        {"ATOM      1  CA  GLY A   1       2.500   6.250   1.125  1.00 20.50           C",
         "other values|positions|occupancy|B-factor|"},
    };
    assert_names(examples, COUNT_OF(examples));
}

TEST(names_do_not_depend_on_how_wide_the_numbers_are)
{
    static const char *const numbers[] = {"0",   "-3",   "0.5",         "-1.2345678901234567e-100",
                                          "nan", "-inf", "123456789012"};
    static const example forms[] = {{"it energy\n1 %s", "it|energy|"},
                                    {"gap=%s eV, rate 2.5", "gap|rate|"},
                                    {"   iter   free energy\n      1   %s", "iter|free energy|"}};
    for (const example *form = forms; form < forms + COUNT_OF(forms); form++) {
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            const char *hole = strstr(form->text, "%s");
            char *text =
                format_text("%.*s%s%s", (int32_t)(hole - form->text), form->text, numbers[i], hole + 2);
            assert_names(&(example){text, form->names}, 1);
            free(text);
        }
    }
}

TEST(a_full_book_lumps_the_rest_together)
{
    char *names = name_last_line("a = 1\nb = 2\nc = 3, a = 4", 2);
    assert_string_equal(names, "other values|a|");
    free(names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_takes_the_words_beside_it),
        cmocka_unit_test(a_column_takes_the_name_above_it),
        cmocka_unit_test(a_table_with_no_header_has_numbered_columns),
        cmocka_unit_test(json_is_named_by_its_keys),
        cmocka_unit_test(yaml_is_named_by_the_keys_above),
        cmocka_unit_test(a_format_that_declares_its_names_is_named_by_them),
        cmocka_unit_test(names_do_not_depend_on_how_wide_the_numbers_are),
        cmocka_unit_test(a_full_book_lumps_the_rest_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
