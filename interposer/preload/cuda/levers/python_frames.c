/* Uses only functions that CPython has exported since 3.10, and none of its structures. */
#include "interposer/preload/cuda/levers/python_frames.h"

#include "interposer/abi/stack_format.h"
#include "interposer/preload/base/binaries.h"

#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

enum { MOST_FRAMES = 64, PY_FILE_INPUT = 257 };

#define OWN_FILE "<riffle>"

/* clang-format off */
#define PYTHON_CALLS(X) \
    X(int, Py_IsInitialized, void) \
    X(int, PyGILState_Ensure, void) \
    X(void, PyGILState_Release, int) \
    X(void *, PyGILState_GetThisThreadState, void) \
    X(void *, PyInterpreterState_Main, void) \
    X(void *, PyInterpreterState_ThreadHead, void *) \
    X(void *, PyThreadState_Next, void *) \
    X(void *, PyThreadState_GetFrame, void *) \
    X(void *, PyFrame_GetBack, void *) \
    X(void *, PyFrame_GetCode, void *) \
    X(int, PyFrame_GetLineNumber, void *) \
    X(void *, PyObject_GetAttrString, void *, const char *) \
    X(const char *, PyUnicode_AsUTF8, void *) \
    X(void, PyErr_Fetch, void **, void **, void **) \
    X(void, PyErr_Restore, void *, void *, void *) \
    X(void *, Py_CompileString, const char *, const char *, int) \
    X(void *, PyEval_EvalCode, void *, void *, void *) \
    X(void *, PyDict_New, void) \
    X(int, PyGC_Disable, void) \
    X(int, PyGC_Enable, void) \
    X(void, Py_DecRef, void *)
/* clang-format on */

#define DECLARE_CALL(result, name, ...) result (*name)(__VA_ARGS__);

static struct {
    PYTHON_CALLS(DECLARE_CALL)
} python;

static riffle_binary interpreter;
static bool is_found;
static void *last_caller; /* the state of the last thread that called from Python; under its lock */

static bool exports(const riffle_binary *binary, const void *name)
{
    return riffle_binary_function(binary, name);
}

static void find_interpreter(void)
{
    is_found = riffle_binary_find(&interpreter, exports, "Py_IsInitialized");
#define FIND_CALL(result, name, ...) \
    is_found = is_found && (python.name = riffle_binary_function(&interpreter, #name));
    PYTHON_CALLS(FIND_CALL)
}

bool riffle_python_is_present(void)
{
    static pthread_once_t finding = PTHREAD_ONCE_INIT;
    pthread_once(&finding, find_interpreter);
    return is_found;
}

bool riffle_python_holds_code(const void *address)
{
    return riffle_python_is_present() && riffle_binary_holds(&interpreter, address);
}

static const char *text_of(void *string)
{
    const char *text = string ? python.PyUnicode_AsUTF8(string) : NULL;
    return text ? text : "?";
}

static void print_thread(FILE *text, void *state)
{
    void *frame = python.PyThreadState_GetFrame(state);
    for (uint32_t depth = 0; frame && depth < MOST_FRAMES; depth++) {
        void *code = python.PyFrame_GetCode(frame), *outer = python.PyFrame_GetBack(frame);
        void *file = python.PyObject_GetAttrString(code, "co_filename"),
             *function = python.PyObject_GetAttrString(code, "co_name");
        int32_t line = python.PyFrame_GetLineNumber(frame);
        if (strcmp(text_of(file), OWN_FILE) != 0)
            fprintf(text, RIFFLE_FRAME_FORMAT, (uint64_t)(line > 0 ? line : 0), text_of(function),
                    text_of(file));
        void *taken[] = {function, file, code, frame};
        for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
            python.Py_DecRef(taken[i]);
        frame = outer;
    }
    python.Py_DecRef(frame);
}

static bool is_alive(const void *state)
{
    void *each = python.PyInterpreterState_ThreadHead(python.PyInterpreterState_Main());
    while (each && each != state)
        each = python.PyThreadState_Next(each);
    return each;
}

/* PyTorch runs its backward pass in such a thread, while the one that called `backward` waits without the lock.
 * Any other thread that Python does not know may be awaited by one that holds it. */
static bool is_backward_thread(void)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return riffle_starts_with(name, "pt_autograd");
}

void riffle_python_print_frames(FILE *text)
{
    if (!riffle_python_is_present() || !python.Py_IsInitialized())
        return;
    bool is_backward = is_backward_thread();
    if (!is_backward && !python.PyGILState_GetThisThreadState())
        return;
    int lock = python.PyGILState_Ensure();
    /* A collection could free a tensor, and so call the driver from inside this call of it. */
    int was_collecting = python.PyGC_Disable();
    void *error[3], *own = python.PyGILState_GetThisThreadState();
    python.PyErr_Fetch(&error[0], &error[1], &error[2]);
    print_thread(text, own);
    if (!is_backward)
        last_caller = own;
    else if (is_alive(last_caller))
        print_thread(text, last_caller);
    python.PyErr_Restore(error[0], error[1], error[2]);
    if (was_collecting)
        python.PyGC_Enable();
    python.PyGILState_Release(lock);
}

void riffle_python_run(const char *source)
{
    if (!riffle_python_is_present())
        return;
    int lock = python.PyGILState_Ensure();
    void *error[3];
    python.PyErr_Fetch(&error[0], &error[1], &error[2]);
    void *code = python.Py_CompileString(source, OWN_FILE, PY_FILE_INPUT), *names = python.PyDict_New();
    python.Py_DecRef(code && names ? python.PyEval_EvalCode(code, names, names) : NULL);
    python.Py_DecRef(names);
    python.Py_DecRef(code);
    python.PyErr_Restore(error[0], error[1], error[2]);
    python.PyGILState_Release(lock);
}
