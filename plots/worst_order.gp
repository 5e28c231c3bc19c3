# Needs $errors (row, error) for the runs in row 2, the worst order in row 1 and the bound in row 0; low and high.
set terminal svg size 840,220 dynamic enhanced font "Helvetica,Arial,sans-serif,14" background "#ffffff"
set logscale x
set xrange [low:high]
set yrange [-0.6:2.6]
set ytics ("bound over all orders" 0, "worst order found" 1, "seen in runs" 2) scale 0
set format x "10^{%T}"
set xlabel "distance from the exact sum"
set rmargin 4
plot $errors using (only(2, $2)):1 with points pointtype 7 pointsize 0.6 linecolor rgb colour(3), \
     $errors using (only(1, $2)):1 with points pointtype 13 pointsize 1.1 linecolor rgb colour(1), \
     $errors using (only(0, $2)):1 with points pointtype 5 pointsize 0.9 linecolor rgb colour(0)
