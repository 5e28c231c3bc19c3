/* What the parts of entry/ call in each other. */
#ifndef RIFFLE_ENTRY_PROCESS_H
#define RIFFLE_ENTRY_PROCESS_H

/* Records the orders that kernels and marked loops have logged. Makes no CUDA call, so it is safe while the
 * process exits. */
void riffle_record_orders(void);

void riffle_record_libraries(void);

#endif
