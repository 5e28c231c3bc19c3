#include "bench/cutcp/problem.h"

#include "bench/common/lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 12, LONGEST_SIDE = 500 };

/* The last five fields are x, y, z, charge and radius, with or without a chain column before them. */
static atom read_atom(line_reader *in)
{
    char *fields[MOST_FIELDS];
    size_t count = 0;
    while (count < MOST_FIELDS && lines_has_word(in))
        fields[count++] = lines_word(in, "field");
    if (count < 9 || count == MOST_FIELDS)
        lines_refuse(in, "an atom needs 10 fields, or 11 with a chain, not %zu", count);
    float numbers[5];
    for (size_t i = 0; i < 5; i++)
        if (!isfinite(numbers[i] = lines_parse_float(in, fields[count - 5 + i])))
            lines_refuse(in, "'%s' is not finite", fields[count - 5 + i]);
    /* Nine fields are a serial number run into HETATM, or else a line cut short. */
    if (count == 9 && strlen(fields[0]) <= strlen("HETATM"))
        lines_refuse(in, "an atom needs 10 fields, or 11 with a chain, not 9");
    if (!strchr(fields[count - 5], '.'))
        lines_refuse(in, "'%s' is no coordinate; is the line cut short?", fields[count - 5]);
    return (atom){numbers[0], numbers[1], numbers[2], numbers[3]};
}

static atom *read_atoms(int32_t *count, const char *path)
{
    atom *atoms = NULL;
    line_reader in = lines_open(path);
    while (lines_next(&in, 0)) {
        if (strncmp(in.rest, "ATOM", 4) != 0 && strncmp(in.rest, "HETATM", 6) != 0)
            continue;
        if ((*count & (*count - 1)) == 0 &&
            !(atoms = reallocarray(atoms, 2 * (size_t)*count + 1, sizeof *atoms)))
            lines_refuse(&in, "no memory for the atoms");
        atoms[(*count)++] = read_atom(&in);
    }
    if (!atoms)
        die("%s has no ATOM or HETATM line", path);
    lines_close(&in);
    return atoms;
}

/* As dense as water, and with its charges. */
static atom *generate_atoms(int32_t count)
{
    atom *atoms = (atom *)random_floats(4 * (size_t)count, 0, cbrtf((float)count / 0.093f), 1);
    for (int32_t i = 0; i < count; i++)
        atoms[i].charge = i % 3 ? 0.417f : -0.834f;
    return atoms;
}

static int32_t bin_of(const cutcp_problem *problem, atom each)
{
    return ((int32_t)(each.z / BIN_SIDE) * problem->bins[1] + (int32_t)(each.y / BIN_SIDE)) * problem->bins[0] +
           (int32_t)(each.x / BIN_SIDE);
}

static void fit_lattice(cutcp_problem *problem, atom *atoms, const char *name)
{
    for (int32_t axis = 0; axis < 3; axis++) {
        float *first = axis == 0 ? &atoms->x : axis == 1 ? &atoms->y : &atoms->z, low = *first, high = *first;
        for (size_t i = 0; i < (size_t)problem->atom_count; i++) {
            low = fminf(low, first[4 * i]);
            high = fmaxf(high, first[4 * i]);
        }
        low -= 0.5f;
        float side = high + 0.5f - low;
        if (side > LONGEST_SIDE)
            die("the atoms of %s span %g A, and the lattice may span %d", name, side, LONGEST_SIDE);
        for (size_t i = 0; i < (size_t)problem->atom_count; i++)
            first[4 * i] -= low;
        problem->points[axis] = (int32_t)(side / SPACING) + 1;
        problem->bins[axis] = (int32_t)(side / BIN_SIDE) + 1;
    }
    problem->point_count = problem->points[0] * problem->points[1] * problem->points[2];
    problem->bin_count = problem->bins[0] * problem->bins[1] * problem->bins[2];
}

cutcp_problem cutcp_load(const example *run)
{
    cutcp_problem problem = {.atom_count = run->inputs[0] ? 0 : example_size(run, 0, 5943, 60, 1000000)};
    atom *atoms =
        run->inputs[0] ? read_atoms(&problem.atom_count, run->inputs[0]) : generate_atoms(problem.atom_count);
    fit_lattice(&problem, atoms, run->inputs[0] ? run->inputs[0] : "the generated box");
    int32_t *bins = allocate((size_t)problem.atom_count, sizeof *bins);
    for (int32_t i = 0; i < problem.atom_count; i++)
        bins[i] = atoms[i].charge != 0 ? bin_of(&problem, atoms[i]) : -1;
    problem.atoms =
        sort_into_bins(&problem.bin_start, problem.bin_count, atoms, sizeof *atoms, bins, problem.atom_count);
    free(atoms);
    free(bins);
    return problem;
}

float *cutcp_planes(const cutcp_problem *problem, const float *lattice)
{
    size_t plane = (size_t)problem->points[0] * (size_t)problem->points[1];
    float *planes = allocate(2 * plane, sizeof *planes);
    memcpy(planes, lattice, plane * sizeof *planes);
    memcpy(planes + plane, lattice + problem->point_count - plane, plane * sizeof *planes);
    return planes;
}

void cutcp_finish(const example *run, const cutcp_problem *problem, const float *lattice)
{
    double total = 0;
    for (int32_t i = 0; i < problem->point_count; i++)
        total += fabsf(lattice[i]);
    struct {
        float total;
        int32_t plane;
    } header = {(float)total, problem->points[0] * problem->points[1]}, expected;
    float *planes = cutcp_planes(problem, lattice);
    example_finish(run, &header, sizeof header, planes, 2 * (size_t)header.plane, (tolerance){1e-5, 0, 0.005});
    if (run->reference) {
        read_header(&expected, sizeof expected, run->reference);
        require_close(run->reference, &header.total, &expected.total, 1, (tolerance){0, 0, 0.0025});
    }
    free(planes);
}
