/* The style sheet and gnuplot scripts in this folder, compiled in. */
#ifndef RIFFLE_PLOTS_ASSETS_H
#define RIFFLE_PLOTS_ASSETS_H

extern const char asset_style[], asset_theme[], asset_worst_order[], asset_panels[], asset_codes[],
    asset_spread[], asset_error_by_code[], asset_run_order[], asset_digits[], asset_ranked_digits[],
    asset_series[], asset_array[];

#endif
