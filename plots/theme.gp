# Shared by every figure. Configurations are numbered 0 (the baseline) to 6. The colours are greys or Okabe and Ito's, which
# colour-blind readers can tell apart, and each configuration has a marker of its own for print in grey.
set terminal svg size 840,340 dynamic enhanced font "Helvetica,Arial,sans-serif,14" background "#ffffff"
set encoding utf8
name(config) = word("baseline repeat geometry schedule loop environment joint", config + 1)
colour(config) = word("#30000000 #30D55E00 #30009E73 #300072B2 #30CC79A7 #30E69F00 #00333333", config + 1)
marker(config) = int(word("13 5 9 7 11 15 6", config + 1))
heading(config) = word("held hardware resized amplified reordered held everything", config + 1) . (config == 4 ? " loops (" : " (") . name(config) . ")"
only(config, value) = column(1) == config ? value : NaN
error_label(has_reference) = has_reference ? "result − exact sum (ulps)" : "largest relative difference"
set border 3 linecolor rgb "#555555"
set tics out nomirror scale 0.6 textcolor rgb "#222222"
set grid ytics linetype 1 linecolor rgb "#e8e8e8"
unset key
