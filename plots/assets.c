#include "plots/assets.h"

#include "common/base/embed.h"

RIFFLE_EMBED(asset_style, "plots/report.css");
RIFFLE_EMBED(asset_theme, "plots/theme.gp");
RIFFLE_EMBED(asset_worst_order, "plots/worst_order.gp");
RIFFLE_EMBED(asset_panels, "plots/panels.gp");
RIFFLE_EMBED(asset_codes, "plots/codes.gp");
RIFFLE_EMBED(asset_spread, "plots/spread.gp");
RIFFLE_EMBED(asset_error_by_code, "plots/error_by_code.gp");
RIFFLE_EMBED(asset_run_order, "plots/run_order.gp");
RIFFLE_EMBED(asset_digits, "plots/digits.gp");
RIFFLE_EMBED(asset_ranked_digits, "plots/ranked_digits.gp");
RIFFLE_EMBED(asset_series, "plots/series.gp");
RIFFLE_EMBED(asset_array, "plots/array.gp");
