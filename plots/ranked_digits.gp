# Needs $rows (rank, digits kept, digits shown, colour), rows and most_digits.
set xrange [0.5:rows + 0.5]
set yrange [0:most_digits + 0.5]
set ytics 0, 2
set xlabel "quantities, worst first"
set ylabel "digits kept"
set rmargin 4
plot $rows using 1:2:4 with points pointtype 7 pointsize 0.45 linecolor rgb variable
