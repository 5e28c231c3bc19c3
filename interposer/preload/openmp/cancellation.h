/* Cancellation, which does nothing unless OMP_CANCELLATION is true. Called in the core. */
#ifndef RIFFLE_OPENMP_CANCELLATION_H
#define RIFFLE_OPENMP_CANCELLATION_H

#include "interposer/preload/openmp/team.h"

typedef enum { RIFFLE_CANCEL_REGION, RIFFLE_CANCEL_WORKSHARING, RIFFLE_CANCEL_TASK_GROUP } riffle_cancellable;

/* A cancellation point, which first cancels the construct if `activates`. True where the caller must leave it.
 */
bool riffle_cancellation_point(riffle_member *self, riffle_cancellable construct, bool activates);

#endif
