# Needs $places (configuration, item, place), sizes[configuration], items and the list of panels.
set xlabel items . " in launch order"
set ylabel "place in run order"
unset grid
set multiplot layout 1, words(panels)
do for [panel in panels] {
    config = int(panel)
    n = sizes[config]
    margin = n < 20 ? 0.5 : 0.025 * n
    set title heading(config)
    set xrange [-margin:n - 1 + margin]
    set yrange [-margin:n - 1 + margin]
    if (n <= 12) { set xtics 1; set ytics 1 } else { set xtics autofreq; set ytics autofreq }
    plot x with lines dashtype 2 linecolor rgb "#aaaaaa", \
         $places using (only(config, $2)):3 \
         with points pointtype marker(config) pointsize (n <= 32 ? 0.8 : 0.35) linecolor rgb colour(config)
}
unset multiplot
