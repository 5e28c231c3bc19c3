# Needs $runs (configuration, run, code), last_run, items, the list of panels and their sizes[]. Follows panels.gp.
set xrange [-0.5 - 0.02 * last_run:0.5 + 1.02 * last_run]
set yrange [-0.03:1.03]
if (last_run <= 12) { set xtics 0, 1, last_run }
set ytics 0.25
set xlabel "run"
set ylabel "code of the order of " . items
do for [panel = 1:words(panels)] {
    config = int(word(panels, panel))
    set title heading(config) . "\n" . sizes[panel]
    plot $runs using (only(config, $2)):3 with points pointtype marker(config) pointsize 0.5 linecolor rgb colour(config)
}
unset multiplot
