# Needs $places (configuration, item, place), items, the list of panels, their sizes[] and lengths[]. Follows panels.gp.
set xlabel items . " in launch order"
set ylabel "place in run order"
unset grid
do for [panel = 1:words(panels)] {
    config = int(word(panels, panel))
    n = lengths[panel]
    margin = n < 20 ? 0.5 : 0.025 * n
    set title heading(config) . "\n" . sizes[panel]
    set xrange [-margin:n - 1 + margin]
    set yrange [-margin:n - 1 + margin]
    if (n <= 12) { set xtics 1; set ytics 1 } else { step = 2 ** ceil(log(n / 5.0) / log(2)); set xtics step; set ytics step }
    plot x with lines dashtype 2 linecolor rgb "#aaaaaa", \
         $places using (only(config, $2)):3 \
         with points pointtype marker(config) pointsize (n <= 32 ? 0.8 : 0.35) linecolor rgb colour(config)
}
unset multiplot
