# Needs $runs (configuration, run, code), last_run, items and the list of panels.
set xrange [0:last_run + 1]
set yrange [-0.03:1.03]
set ytics 0.25
set xlabel "run"
set ylabel "code of the order of " . items
set multiplot layout 1, words(panels)
do for [panel in panels] {
    config = int(panel)
    set title heading(config)
    plot $runs using (only(config, $2)):3 with points pointtype marker(config) pointsize 0.5 linecolor rgb colour(config)
}
unset multiplot
