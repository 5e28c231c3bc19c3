/* Each addition of a tiny term errs by a whole unit in the last place, where to nearest it would by none. With
 * an argument the direction is set past libm, and is put back before the check all the same. */
#include <fenv.h>
#include <riffle.h>
#include <xmmintrin.h>

int main(int count, char **arguments)
{
    (void)arguments;
    float terms[200];
    volatile float sum = 0;
    riffle_acc acc = RIFFLE_ACC("sum", 1);
    if (count > 1)
        _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    RIFFLE_FOR(i, 0, 200)
        terms[i] = RIFFLE_TERM(acc, 0, i == 0 ? 1.0F : 1e-12F);
    if (count == 1)
        fesetround(FE_UPWARD);
    for (int i = 0; i < 200; i++)
        sum = sum + terms[i];
    fesetround(FE_TONEAREST);
    float total = sum;
    RIFFLE_CHECK(acc, &total);
    return 0;
}
