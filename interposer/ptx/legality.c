/* Decides what may be done to each function, from its instructions and those of all that it calls. */
#include "interposer/ptx/parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Instructions that one thread carries out alone, and those that a warp or four carry out together. */
static const char of_a_thread[] =
    "abs add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra brev brkpt brx call clz "
    "cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a ex2 exit fence fma fns getctarank "
    "griddepcontrol isspacep istypep ld ldu lg2 lop3 mad mad24 madc mapa max mbarrier membar min mov mul "
    "mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp red rem ret rsqrt sad selp "
    "set setp shf shl shr sin slct sqrt st stackrestore stacksave sub subc suld suq sured sust szext tanh "
    "tensormap testp tex tld4 trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax "
    "vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4 xor";
static const char of_a_warp[] = "activemask elect ldmatrix match mma movmatrix redux shfl stmatrix vote wmma";
static const char of_a_warpgroup[] = "setmaxnreg tcgen05 wgmma";

static const char lane_registers[] = "%laneid %lanemask_eq %lanemask_ge %lanemask_gt %lanemask_le %lanemask_lt";
static const char timing_registers[] =
    "%clock %clock_hi %clock64 %globaltimer %globaltimer_lo %globaltimer_hi %smid %warpid %gridid";
static const char cluster_registers[] = "%clusterid %cluster_ctaid %cluster_ctarank";

/* What device code may call of CUDA's own, beside the names that start with __cuda. */
static const char cudas_own[] =
    "vprintf malloc free __assertfail __nv_aligned_device_malloc_impl cudaDeviceGetAttribute "
    "cudaDeviceGetCacheConfig cudaDeviceGetLimit cudaDeviceGetSharedMemConfig cudaDeviceSynchronize "
    "cudaEventCreateWithFlags cudaEventDestroy cudaEventRecord cudaEventRecordWithFlags cudaFree "
    "cudaFuncGetAttributes cudaGetCurrentGraphExec cudaGetDevice cudaGetDeviceCount cudaGetErrorName "
    "cudaGetErrorString cudaGetLastError cudaGetParameterBuffer cudaGetParameterBufferV2 "
    "cudaGraphKernelNodeSetEnabled cudaGraphKernelNodeSetGridDim cudaGraphKernelNodeSetParam "
    "cudaGraphKernelNodeUpdatesApply cudaGraphLaunch cudaGraphSetConditional cudaLaunchDevice "
    "cudaLaunchDeviceV2 cudaMalloc cudaMemcpy2DAsync cudaMemcpy3DAsync cudaMemcpyAsync cudaMemset2DAsync "
    "cudaMemset3DAsync cudaMemsetAsync cudaOccupancyMaxActiveBlocksPerMultiprocessor "
    "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags cudaPeekAtLastError cudaRuntimeGetVersion "
    "cudaStreamCreateWithFlags cudaStreamDestroy cudaStreamWaitEvent cudaCGGetIntrinsicHandle cudaCGGetRank "
    "cudaCGGetSize cudaCGSynchronize cudaCGSynchronizeGrid cudaGridDependencySynchronize "
    "cudaTriggerProgrammaticLaunchCompletion";

enum { USUAL_PARAMETER_BYTES = 4096 };

enum { KEEPS_ALL_THREADS = RIFFLE_TRAIT_KEEPS_LANES | RIFFLE_TRAIT_KEEPS_WARPGROUPS };

bool ptx_naps_after(const ptx_token *opcode)
{
    return ptx_is_among(opcode, "atom membar") ||
           (ptx_is_among(opcode, "fence") && !ptx_contains(opcode, ".proxy")) ||
           (ptx_is_among(opcode, "bar barrier") && !ptx_contains(opcode, ".warp .arrive"));
}

static bool is_cudas_own(const ptx_token *name)
{
    ptx_token stem = {name->start, name->length - (ptx_contains(name, "_ptsz") ? strlen("_ptsz") : 0)};
    return ptx_is(&stem, cudas_own) || ptx_starts_with(name, "__cuda");
}

bool ptx_is_foreign(const ptx_function *function)
{
    return !ptx_is_defined(function) && !ptx_is_kernel(function) && ptx_is(function->first, ".extern") &&
           !is_cudas_own(function->name);
}

/* riffle.h's own mapping, which a twin never reaches. */
static bool maps_for_macros(const ptx_function *function)
{
    return ptx_contains(function->name, "riffle_gpu_map_");
}

/* riffle.h's own bookkeeping, which the program's results do not depend on. */
static bool takes_notes(const ptx_function *function)
{
    return ptx_contains(function->name, "riffle_gpu_note");
}

bool ptx_is_called_as_twin(const ptx_function *function)
{
    enum {
        NEEDS_TWIN = RIFFLE_TRAIT_READS_INDEX | RIFFLE_TRAIT_SYNCHRONISES | RIFFLE_TRAIT_CALLS_OUT |
                     RIFFLE_TRAIT_USES_MACROS
    };
    return !ptx_is_kernel(function) && !maps_for_macros(function) && function->traits & NEEDS_TWIN &&
           !(function->traits & RIFFLE_TRAITS_WITHOUT_TWIN);
}

static uint32_t traits_of_opcode(const ptx_token *opcode)
{
    if (ptx_is_among(opcode, of_a_warpgroup))
        return KEEPS_ALL_THREADS;
    if (ptx_is_among(opcode, of_a_warp) || ptx_starts_with(opcode, "bar.warp"))
        return RIFFLE_TRAIT_KEEPS_LANES;
    if (!ptx_is_among(opcode, of_a_thread))
        return RIFFLE_TRAIT_NOT_UNDERSTOOD;
    /* Code written for warps in lockstep marks its shared memory volatile. */
    if (ptx_contains(opcode, ".volatile") && !ptx_contains(opcode, ".global"))
        return RIFFLE_TRAIT_KEEPS_LANES;
    return ptx_is_among(opcode, "atom red") || ptx_naps_after(opcode) ? RIFFLE_TRAIT_SYNCHRONISES : 0;
}

static uint32_t traits_of_order(const ptx_function *function, const ptx_statement *statement)
{
    const ptx_token *opcode = statement->opcode;
    if (ptx_is_among(opcode, "atom red"))
        return ptx_atomic_traits(function, statement);
    bool is_atomic_access = ptx_is_among(opcode, "ld st") && ptx_contains(opcode, ".relaxed .acquire .release");
    bool sees_order = is_atomic_access || ptx_is_among(opcode, "activemask multimem sured") ||
                      ptx_starts_with(opcode, "cp.reduce");
    ptx_late_store late;
    return (sees_order ? RIFFLE_TRAIT_SEES_ORDER : 0) |
           (ptx_read_late_store(&late, function, statement) ? RIFFLE_TRAIT_LATE_STORES : 0);
}

static uint32_t traits_of_operand(const ptx_token *token, const ptx_token *opcode)
{
    if (*token->start != '%' || token->start[1] == 'r')
        return 0;
    if (ptx_is(token, PTX_INDICES) && ptx_is_among(opcode, "mov cvt"))
        return ptx_is(opcode + 1, "riffle_marked") ? RIFFLE_TRAIT_USES_MACROS : RIFFLE_TRAIT_READS_INDEX;
    if (ptx_is_among(token, "%tid %ctaid"))
        return RIFFLE_TRAIT_NOT_UNDERSTOOD;
    return ptx_is_among(token, lane_registers)      ? RIFFLE_TRAIT_KEEPS_LANES
           : ptx_is_among(token, cluster_registers) ? RIFFLE_TRAIT_KEEPS_BLOCKS
           : ptx_is_among(token, timing_registers)  ? RIFFLE_TRAIT_SEES_ORDER
                                                    : 0;
}

static uint32_t own_traits(const ptx_module *module, const ptx_function *function)
{
    if (maps_for_macros(function))
        return RIFFLE_TRAIT_USES_MACROS;
    if (takes_notes(function))
        return 0;
    if (ptx_is_foreign(function))
        return RIFFLE_TRAIT_CALLS_OUT;
    if (!ptx_is_defined(function))
        return !is_cudas_own(function->name)            ? RIFFLE_TRAIT_NOT_UNDERSTOOD
               : ptx_contains(function->name, "Launch") ? RIFFLE_TRAIT_LAUNCHES
               : ptx_is(function->name, "vprintf") || ptx_contains(function->name, "malloc")
                   ? RIFFLE_TRAIT_SEES_ORDER
                   : 0;
    uint32_t traits = ptx_value_traits(function) | ptx_waiting_traits(module, function);
    for (ptx_statement statement = {0}; ptx_next_statement(&statement, function);) {
        if (*statement.opcode->start == '.')
            continue;
        bool rounds_directed = ptx_is_among(statement.opcode, "add sub fma mad cvt") &&
                               ptx_contains(statement.opcode, ".rp. .rm. .rz.");
        traits |= traits_of_opcode(statement.opcode) | traits_of_order(function, &statement) |
                  (rounds_directed ? RIFFLE_TRAIT_ROUNDS_DIRECTED : 0);
        for (const ptx_token *token = statement.opcode + 1; token < statement.end; token++)
            traits |= traits_of_operand(token, statement.opcode);
        if (statement.callee && !ptx_module_find(module, statement.callee))
            traits |= PTX_TRAIT_POINTER_CALL;
    }
    return traits;
}

/* A pointer leads to a function as it was, never to its twin, so its indices would not be the caller's. */
static uint32_t traits_behind_pointers(const ptx_module *module, bool is_relocatable)
{
    enum { MAY_READ = RIFFLE_TRAIT_READS_INDEX | RIFFLE_TRAIT_USES_MACROS | RIFFLE_TRAIT_CALLS_OUT };
    uint32_t traits = 0;
    FOR_EACH(function, module->functions)
        if (function->is_address_taken && !ptx_is_kernel(function))
            traits |= function->traits;
    return traits | (is_relocatable || traits & MAY_READ ? RIFFLE_TRAIT_CALLS_BY_POINTER : 0);
}

static bool inherit(const ptx_module *module, ptx_function *function, uint32_t behind_pointers)
{
    uint32_t before = function->traits;
    bool had_marks = function->has_marks, is_marks_own = maps_for_macros(function) || takes_notes(function);
    function->has_marks |= is_marks_own;
    for (ptx_statement statement = {0}; !is_marks_own && ptx_next_statement(&statement, function);) {
        const ptx_function *callee = ptx_module_find(module, statement.callee);
        function->traits |= callee ? callee->traits : 0;
        function->has_marks |= callee && callee->has_marks;
    }
    /* Its callees poll, so its loops may wait. */
    if (function->traits & PTX_TRAIT_POLLS && !(function->traits & RIFFLE_TRAIT_WAITS))
        function->traits |= ptx_waiting_traits(module, function);
    function->traits |= function->traits & PTX_TRAIT_POINTER_CALL ? behind_pointers : 0;
    return function->traits != before || function->has_marks != had_marks;
}

/* An upper bound, for which each parameter is aligned to 16 bytes or to what it asks. */
static uint64_t parameter_bytes(const ptx_function *kernel)
{
    uint64_t bytes = 0;
    for (const ptx_token *token = kernel->name; token < kernel->directives; token++)
        bytes += ptx_is(token, ".param")     ? 16
                 : ptx_is(token, "[ .align") ? strtoull(token[1].start, NULL, 10)
                                             : 0;
    return bytes;
}

/* Whatever the version of PTX, since older GPUs take no more. */
bool ptx_has_room_for_shortcut(const ptx_function *kernel)
{
    return parameter_bytes(kernel) + sizeof(riffle_twin_parameter) <= USUAL_PARAMETER_BYTES;
}

static uint32_t traits_as_kernel(const ptx_module *module, const ptx_function *kernel)
{
    uint32_t traits = kernel->traits & ~(uint32_t)(PTX_TRAIT_POINTER_CALL | PTX_TRAIT_POLLS);
    if (ptx_find(kernel->directives, kernel->body, ".blocksareclusters"))
        traits |= RIFFLE_TRAIT_FIXED_BLOCK;
    if (parameter_bytes(kernel) + sizeof(riffle_twin_mapping) >
        (module->version >= 81 ? 32764 : USUAL_PARAMETER_BYTES))
        traits |= RIFFLE_TRAIT_NO_ROOM;
    if (ptx_contains(kernel->name, "riffle_shuffle_ riffle_announce_") ||
        (traits & (RIFFLE_TRAIT_USES_MACROS | RIFFLE_TRAIT_READS_INDEX | RIFFLE_TRAIT_CALLS_OUT)) ==
            RIFFLE_TRAIT_USES_MACROS)
        traits |= RIFFLE_TRAIT_LEFT_TO_MACROS;
    return traits;
}

void ptx_legality_decide(const ptx_module *module, bool is_relocatable)
{
    ptx_module_find_addresses(module);
    FOR_EACH(function, module->functions)
        function->traits = own_traits(module, function);
    for (bool has_changed = true; has_changed;) {
        uint32_t behind_pointers = traits_behind_pointers(module, is_relocatable);
        has_changed = false;
        FOR_EACH(function, module->functions)
            has_changed |= inherit(module, function, behind_pointers);
    }
    FOR_EACH(function, module->functions)
        if (ptx_is_kernel(function))
            function->traits = traits_as_kernel(module, function);
}
