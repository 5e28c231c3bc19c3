/* A correct program that leans on each of MPI's promises, on three or more ranks. It aborts where one is
 * broken, and hangs where riffle keeps something from moving on. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows few of the ways to complete a request. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#if MPI_VERSION < 4
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

#define WORLD MPI_COMM_WORLD
#define REQUIRE(condition) require(condition, __LINE__)

enum { MOST_RANKS = 16, LONG = 700001 };

static int rank, ranks, next, previous;

static void require(int condition, int line)
{
    if (!condition) {
        fprintf(stderr, "rank %d: line %d does not hold\n", rank, line);
        MPI_Abort(WORLD, 1);
    }
}

/* The last rank goes on only after its wait, while the others block in something else. */
static void reductions_move_on_in_every_blocking_call(void)
{
    MPI_Win window;
    int *cell;
    MPI_Win_allocate(sizeof(int[4]), sizeof *cell, MPI_INFO_NULL, WORLD, (void *)&cell, &window);
    for (int way = 0; way < 4; way++) {
        double one = 1, sum;
        int word = 0, is_last = rank == ranks - 1;
        MPI_Request request;
        MPI_Comm copy;
        MPI_Iallreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD, &request);
        if (is_last)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int other = 0; way == 0 && is_last && other < rank; other++)
            MPI_Send(&word, 1, MPI_INT, other, 0, WORLD);
        if (way == 0 && !is_last)
            MPI_Recv(&word, 1, MPI_INT, ranks - 1, 0, WORLD, MPI_STATUS_IGNORE);
        if (way == 1)
            MPI_Bcast(&word, 1, MPI_INT, ranks - 1, WORLD);
        if (way == 2)
            MPI_Comm_dup(WORLD, &copy), MPI_Comm_free(&copy);
        if (way == 3)
            MPI_Win_fence(0, window);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        REQUIRE(sum == ranks);
    }
    MPI_Win_free(&window);
}

static void reductions_start_in_any_order(void)
{
    MPI_Comm copies[2];
    MPI_Request requests[2], persistent[2];
    double terms[2] = {1, 10}, sums[2];
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(WORLD, &copies[i]);
        MPI_Allreduce_init(&terms[i], &sums[i], 1, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &persistent[i]);
    }
    for (int round = 0; round < 3; round++, terms[0]++) {
        for (int k = 0, i = rank % 2; k < 2; k++, i = !i)
            round ? MPI_Start(&persistent[i])
                  : MPI_Iallreduce(&terms[i], &sums[i], 1, MPI_DOUBLE, MPI_SUM, copies[i], &requests[i]);
        MPI_Waitall(2, round ? persistent : requests, (MPI_Status[2]){{0}});
        REQUIRE(sums[0] == terms[0] * ranks && sums[1] == 10 * ranks);
    }
    for (int i = 0; i < 2; i++)
        MPI_Comm_free(&copies[i]), MPI_Request_free(&persistent[i]);
}

/* More pieces than go at once. */
static void long_reductions(void)
{
    double *values = malloc(LONG * sizeof *values);
    for (int way = 0; way < 4; way++) {
        for (int i = 0; i < LONG; i++)
            values[i] = i + rank;
        MPI_Request request = MPI_REQUEST_NULL;
        if (way == 0)
            MPI_Allreduce(MPI_IN_PLACE, values, LONG, MPI_DOUBLE, MPI_SUM, WORLD);
        if (way == 1)
            MPI_Iscan(MPI_IN_PLACE, values, LONG, MPI_DOUBLE, MPI_SUM, WORLD, &request);
        if (way == 2)
            MPI_Exscan(MPI_IN_PLACE, values, LONG, MPI_DOUBLE, MPI_SUM, WORLD);
        if (way == 3)
            MPI_Reduce_scatter_block(MPI_IN_PLACE, values, LONG / ranks, MPI_DOUBLE, MPI_SUM, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        int terms = way == 1 ? rank + 1 : way == 2 ? rank : ranks, first = way == 3 ? LONG / ranks * rank : 0;
        for (int i = 0; terms > 0 && i < (way == 3 ? LONG / ranks : LONG); i++)
            REQUIRE(2 * values[i] == 2.0 * terms * (first + i) + terms * (terms - 1));
    }
    free(values);
}

static MPI_Datatype given_type;
static long stride;

/* An item is two numbers, four places apart. */
static void add_pairs(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    REQUIRE(*type == given_type);
    for (long i = 0; i < 2L * *count; i++)
        ((int *)later)[i / 2 * stride + i % 2 * 4] += ((int *)earlier)[i / 2 * stride + i % 2 * 4];
}

static void odd_types_are_freed_in_flight(void)
{
    for (stride = -1; stride <= 1; stride += 2) {
        MPI_Datatype pair, type;
        MPI_Op add;
        MPI_Request request;
        int terms[9], sums[9];
        for (int i = 0; i < 9; i++)
            terms[i] = i, sums[i] = -1;
        MPI_Type_vector(2, 1, 4, MPI_INT, &pair);
        MPI_Type_create_resized(pair, 0, stride * (long)sizeof(int), &type);
        MPI_Type_commit(&type);
        given_type = type;
        MPI_Op_create(add_pairs, 1, &add);
        MPI_Iallreduce(&terms[2 - stride], &sums[2 - stride], 3, type, add, WORLD, &request);
        MPI_Type_free(&pair), MPI_Type_free(&type), MPI_Op_free(&add);
        REQUIRE(type == MPI_DATATYPE_NULL && add == MPI_OP_NULL);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < 9; i++)
            REQUIRE(sums[i] == (i % 4 ? i * ranks : -1));
    }
}

static void short_messages_leave_the_rest(void)
{
    MPI_Datatype spaced;
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int sent[3] = {1, 2, 3}, got[7] = {9, 9, 9, 9, 9, 9, 9}, never = 7, count, is_cancelled;
    MPI_Type_vector(2, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Irecv(got, 2, spaced, previous, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(&never, 1, MPI_INT, MPI_ANY_SOURCE, 6, WORLD, &requests[1]);
    MPI_Isend(sent, 3, MPI_INT, next, 5, WORLD, &requests[2]);
    MPI_Cancel(&requests[1]);
    MPI_Waitall(3, requests, statuses);
    MPI_Get_elements(&statuses[0], spaced, &count);
    MPI_Test_cancelled(&statuses[1], &is_cancelled);
    REQUIRE(memcmp(got, (int[]){1, 9, 2, 3, 9, 9, 9}, sizeof got) == 0 && never == 7 && is_cancelled);
    REQUIRE(count == 3 && statuses[0].MPI_SOURCE == previous && statuses[0].MPI_TAG == 5);
    MPI_Type_free(&spaced);

    struct {
        int got[4], sent[4];
    } beside = {{0}, {5, 6, 7, 8}};
    MPI_Type_contiguous(8, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Irecv(&beside, 1, spaced, previous, 7, WORLD, requests);
    MPI_Send(beside.sent, 4, MPI_INT, next, 7, WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    REQUIRE(beside.got[0] == 5 && beside.got[3] == 8);
    MPI_Type_free(&spaced);
}

/* A message goes to the first receive that it matches, and none overtakes another from its sender. */
static void receives_keep_their_order(void)
{
    int sent[3] = {0, 1, 2}, got[3];
    MPI_Request requests[4];
    MPI_Irecv(&got[0], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(&got[1], 1, MPI_INT, previous, 1, WORLD, &requests[1]);
    MPI_Recv_init(&got[2], 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &requests[2]);
    MPI_Start(&requests[2]);
    MPI_Barrier(WORLD);
    MPI_Irsend(&sent[0], 1, MPI_INT, next, 1, WORLD, &requests[3]);
    MPI_Send(&sent[1], 1, MPI_INT, next, 1, WORLD);
    MPI_Ssend(&sent[2], 1, MPI_INT, next, 1, WORLD);
    MPI_Barrier(WORLD);
    MPI_Waitall(4, requests, (MPI_Status[4]){{0}});
    REQUIRE(memcmp(got, sent, sizeof got) == 0 && requests[2] != MPI_REQUEST_NULL);
    int index, value = rank;
    MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[2]);
    MPI_Barrier(WORLD);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, next, 2, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
    REQUIRE(index == MPI_UNDEFINED && value == previous);
}

/* Each rank sends only once rank 0 has taken the message of the one before, so a choice that insists hangs. */
static void choices_take_what_can_come(void)
{
    for (int way = 0; way < 4; way++) {
        MPI_Request requests[MOST_RANKS] = {MPI_REQUEST_NULL};
        int got[MOST_RANKS] = {0}, indices[MOST_RANKS] = {0};
        if (rank > 0) {
            MPI_Recv(got, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
            MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
            continue;
        }
        for (int other = 1; other < ranks; other++)
            MPI_Irecv(&got[other], 1, MPI_INT, other, 0, WORLD, &requests[other]);
        for (int other = (ranks - 1) % MOST_RANKS, count = 0; other > 0; other--, count = 0) {
            MPI_Send(&other, 1, MPI_INT, other, 0, WORLD);
            while (count == 0 && way == 0)
                MPI_Testany(ranks, requests, indices, &count, MPI_STATUS_IGNORE);
            while (count == 0 && way == 1)
                MPI_Testsome(ranks, requests, &count, indices, (MPI_Status[MOST_RANKS]){{0}});
            if (way == 2)
                MPI_Waitsome(ranks, requests, &count, indices, (MPI_Status[MOST_RANKS]){{0}});
            if (way == 3)
                count = MPI_Waitany(ranks, requests, indices, MPI_STATUS_IGNORE) == MPI_SUCCESS;
            REQUIRE(count == 1 && indices[0] == other && got[other] == other);
        }
    }
}

static void requests_are_freed_or_peeked_at(void)
{
    static int sent, got;
    int peeked, has_ended = 0;
    MPI_Request request;
    sent = rank;
    MPI_Irecv(&got, 1, MPI_INT, previous, 3, WORLD, &request), MPI_Request_free(&request);
    MPI_Isend(&sent, 1, MPI_INT, next, 3, WORLD, &request), MPI_Request_free(&request);
    MPI_Irecv(&peeked, 1, MPI_INT, previous, 3, WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, next, 3, WORLD);
    while (!has_ended)
        MPI_Request_get_status(request, &has_ended, MPI_STATUS_IGNORE);
    REQUIRE(peeked == previous && got == previous);
    MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE);
    REQUIRE(has_ended);
}

static void errors_come_back(void)
{
    int got[1], kind;
    MPI_Request requests[2];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    REQUIRE(MPI_Isend(got, 1, MPI_INT, ranks, 0, WORLD, requests) != MPI_SUCCESS);
    MPI_Irecv(got, 1, MPI_INT, previous, 4, WORLD, &requests[0]);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, next, 4, WORLD);
    MPI_Error_class(MPI_Wait(&requests[0], MPI_STATUS_IGNORE), &kind);
    REQUIRE(kind == MPI_ERR_TRUNCATE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void windows_keep_each_ranks_order(void)
{
    double *cells, values[2] = {5, 1}, before, got;
    MPI_Win window;
    MPI_Win_allocate(sizeof(double[4]), sizeof(double), MPI_INFO_NULL, WORLD, (void *)&cells, &window);
    cells[0] = cells[1] = 0, cells[2] = rank;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    MPI_Accumulate(&values[0], 1, MPI_DOUBLE, next, 0, 1, MPI_DOUBLE, MPI_SUM, window);
    MPI_Fetch_and_op(&values[1], &before, MPI_DOUBLE, next, 0, MPI_SUM, window);
    MPI_Get(&got, 1, MPI_DOUBLE, next, 2, 1, MPI_DOUBLE, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    REQUIRE(cells[0] == 6 && before == 5 && got == next);
    MPI_Win_lock_all(0, window);
    MPI_Accumulate(&values[1], 1, MPI_DOUBLE, 0, 1, 1, MPI_DOUBLE, MPI_SUM, window);
    do {
        MPI_Fetch_and_op(NULL, &got, MPI_DOUBLE, 0, 1, MPI_NO_OP, window);
        MPI_Win_flush(0, window);
    } while (got < ranks);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    REQUIRE(ranks >= 3 && ranks <= MOST_RANKS);
    next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    void (*const parts[])(void) = {reductions_move_on_in_every_blocking_call,
                                   reductions_start_in_any_order,
                                   long_reductions,
                                   odd_types_are_freed_in_flight,
                                   short_messages_leave_the_rest,
                                   receives_keep_their_order,
                                   choices_take_what_can_come,
                                   requests_are_freed_or_peeked_at,
                                   errors_come_back,
                                   windows_keep_each_ranks_order};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        parts[i]();
        MPI_Barrier(WORLD);
    }
    printf("rank %d passed\n", rank);
    return MPI_Finalize();
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
