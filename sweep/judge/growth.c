#include "sweep/judge/growth.h"

#include <math.h>

enum { FEWEST_POINTS = 3 };

/* Rounding errors alone scatter over a factor of ten or more. */
#define FEWEST_DECADES 2.0

/* Of the variance of the error's logarithm, which a straight line must explain. */
#define LEAST_EXPLAINED 0.7

/* Within this factor of its largest, the error has levelled off. */
#define PLATEAU 3.0

static bool has_error(const quantity_part *part)
{
    return part->max_scaled_error > 0 && isfinite(part->max_scaled_error) && isfinite(part->step);
}

/* Sums for a least-squares line, about the first point. */
typedef struct {
    double count, x, y, xx, xy, yy;
} line_fit;

static void add_point(line_fit *fit, double x, double y)
{
    *fit =
        (line_fit){fit->count + 1, fit->x + x, fit->y + y, fit->xx + x * x, fit->xy + x * y, fit->yy + y * y};
}

void growth_measure(quantity *series)
{
    double peak = 0;
    FOR_EACH(part, series->parts)
        peak = has_error(part) ? fmax(peak, part->max_scaled_error) : peak;
    const quantity_part *first = NULL;
    line_fit fit = {0};
    FOR_EACH(part, series->parts) {
        if (!has_error(part))
            continue;
        first = first ? first : part;
        add_point(&fit, part->step - first->step, log10(part->max_scaled_error / first->max_scaled_error));
        if (part->max_scaled_error * PLATEAU >= peak)
            break;
    }
    if (!first || fit.count < FEWEST_POINTS)
        return;
    double decades = log10(peak / first->max_scaled_error), covariance = fit.xy - fit.x * fit.y / fit.count;
    double x_variance = fit.xx - fit.x * fit.x / fit.count, y_variance = fit.yy - fit.y * fit.y / fit.count;
    if (decades < FEWEST_DECADES || covariance <= 0 ||
        covariance * covariance < LEAST_EXPLAINED * x_variance * y_variance)
        return;
    series->onset.tenfold_steps = x_variance / covariance;
    series->onset.decades = decades;
}
