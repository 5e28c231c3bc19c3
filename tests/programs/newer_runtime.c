/* Built with -DRUNTIME, an OpenMP runtime from the future. With -DHELPER, a library of the user's whose name
 * only looks like OpenMP's. Otherwise a program or library that uses both. */
#include <stdio.h>
#include <string.h>

#if defined(RUNTIME)
int omp_get_thread_num(void)
{
    return 0;
}

void GOMP_barrier(void)
{
}

void GOMP_construct_of_2040(void)
{
    puts("reached");
}
#elif defined(HELPER)
int omp_own_helper(void)
{
    return 42;
}
#else
void GOMP_construct_of_2040(void);
int omp_own_helper(void);

#ifdef AT_START
__attribute__((constructor))
#endif
void use_it(void)
{
    GOMP_construct_of_2040();
}

int main(int count, char **arguments)
{
    static void (*volatile through_pointer)(void);
#ifdef THROUGH_POINTER
    through_pointer = GOMP_construct_of_2040;
#else
    through_pointer = use_it;
#endif
    printf("%d\n", omp_own_helper());
    if (count > 1 && strcmp(arguments[1], "calls") == 0)
        through_pointer();
    return 0;
}
#endif
