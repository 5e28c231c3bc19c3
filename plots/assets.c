#include "plots/assets.h"

#define EMBED(name, path)                                                                             \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n.incbin \"" path \
            "\"\n.byte 0\n.popsection")

EMBED(asset_style, "plots/report.css");
EMBED(asset_theme, "plots/theme.gp");
EMBED(asset_codes, "plots/codes.gp");
EMBED(asset_spread, "plots/spread.gp");
EMBED(asset_error_by_code, "plots/error_by_code.gp");
EMBED(asset_run_order, "plots/run_order.gp");
