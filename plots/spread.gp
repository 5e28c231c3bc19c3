# Needs $runs (configuration, sideways offset, error), low, high and has_reference.
set xrange [-0.5:6.5]
set yrange [low:high]
set xtics ("baseline" 0, "1 repeat" 1, "2 geometry" 2, "3 schedule" 3, "4 loop" 4, "5 environment" 5, "joint" 6) scale 0
set ylabel error_label(has_reference)
set rmargin 7
set arrow from graph 0, first 0 to graph 1, first 0 nohead dashtype 2 linecolor rgb "#222222"
if (has_reference) { set label "exact" at graph 1.01, first 0 }
plot for [config = 0:6] $runs using (only(config, $1 + 0.6 * $2)):3 \
    with points pointtype marker(config) pointsize 0.55 linecolor rgb colour(config)
