# Needs $rows (row, digits kept, digits shown, colour), rows, most_digits, widest and the names as ytics.
set terminal svg size 840,(96 + 24 * rows) dynamic enhanced font "Helvetica,Arial,sans-serif,14" background "#ffffff"
set xrange [0:most_digits + 0.2]
set yrange [rows - 0.4:-0.6]
set xtics 0, 2
set xlabel "digits"
unset grid
set grid xtics linetype 1 linecolor rgb "#e8e8e8"
set lmargin 0.9 * widest + 3
set rmargin 9
set style fill solid noborder
plot $rows using (0):1:(0):3:($1 - 0.3):($1 + 0.3) with boxxyerror linecolor rgb "#dddddd", \
     $rows using (0):1:(0):2:($1 - 0.3):($1 + 0.3):4 with boxxyerror linecolor rgb variable
