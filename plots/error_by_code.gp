# Needs $runs (configuration, code, error), low, high, has_reference the list of configurations present and their sizes[].
set xrange [-0.02:1.02]
set yrange [low:high]
set xlabel "code of the order that the run took"
set ylabel error_label(has_reference)
set key outside center top maxrows (words(present) > 4 ? 3 : 2) invert Left reverse samplen 1
set arrow from graph 0, first 0 to graph 1, first 0 nohead dashtype 2 linecolor rgb "#222222"
plot for [config in present] $runs using (only(int(config), $2)):3 \
    with points pointtype marker(int(config)) pointsize 0.55 linecolor rgb colour(int(config)) title name(int(config)) . ": " . sizes[int(config)]
