/* Each run has a keeper: a process between riffle and the program, which adopts whatever the program leaves
 * behind, lets it finish, and ends what is then left. It ends all at once when it gets SIGTERM, and when riffle
 * dies, even of SIGKILL. */
#ifndef RIFFLE_EXECUTE_KEEPER_H
#define RIFFLE_EXECUTE_KEEPER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Written once no process of the run is left. */
typedef struct {
    int32_t status;      /* as from wait */
    int32_t start_error; /* errno, where the program could not start */
    bool was_stopped;
    bool has_cut_work_short; /* of a process that outlived the program */
    double cpu_seconds;
    uint64_t peak_memory; /* of its largest process, in bytes */
} keeper_report;

typedef struct {
    int number, file; /* the program gets `file` as this number */
    int other_end;    /* of a socket, which riffle keeps; or -1 */
} keeper_descriptor;

typedef struct {
    char *const *command, *const *environment;
    int input, output, errors, report;
    const keeper_descriptor *descriptors;
    size_t descriptor_count;
    char *const *last_command; /* for riffle's own executable, where riffle has died meanwhile; or NULL */
} keeper_orders;

/* Returns as fork does in the parent. Safe from several threads; the calling one must outlive the keeper. */
pid_t keeper_start(const keeper_orders *orders);

#endif
