/* The one qualifier for code that is written once and runs on both host and device. */
#ifndef RIFFLE_SCHEDULER_INLINE_H
#define RIFFLE_SCHEDULER_INLINE_H

#ifdef __CUDACC__
#define RIFFLE_INLINE static inline __host__ __device__
#else
#define RIFFLE_INLINE static inline
#endif

#endif
