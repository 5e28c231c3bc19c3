# Needs $parts (start, end, percent differing, error), extent, low, high and place.
set xrange [0:extent]
set lmargin 11
set rmargin 4
set style fill solid noborder
set multiplot layout 2, 1
set yrange [0:100]
set ytics 50
set format x ""
set bmargin 0.7
set ylabel "% that differ"
plot $parts using 1:3:1:2:(0):3 with boxxyerror linecolor rgb "#9ecae1"
set logscale y
set yrange [low:high]
# Given a large step and no start, gnuplot 5.4 never ends.
set ytics low, 10.0 ** ceil((log10(high) - log10(low)) / 3.5)
unset mytics
set format y "10^{%T}"
set format x "%.10g"
set bmargin
set tmargin 0.5
set xlabel place
set ylabel "scaled error"
plot $parts using 1:4:1:2:(low):4 with boxxyerror linecolor rgb "#0072B2"
unset multiplot
