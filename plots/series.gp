# Needs $errors (step, error; a block for each series), count, low, high, widest, the array titles, the xrange and the xlabel.
set logscale y
set format y "10^{%T}"
set yrange [low:high]
set ylabel "largest scaled error"
set rmargin 0.8 * widest + 7
set key at graph 1.01, 1 left top Left reverse samplen 2 noenhanced
line_colour(i) = word("#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #222222", i)
plot for [i = 1:count] $errors index (i - 1) using 1:2 \
    with linespoints pointtype int(word("7 5 9 11 13 6", i)) pointsize 0.4 linecolor rgb line_colour(i) title titles[i]
