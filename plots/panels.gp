# Lays out a panel for each configuration in the list of panels: up to three in a row, and four in a square.
columns = words(panels) == 4 ? 2 : words(panels) < 3 ? words(panels) : 3
rows = (words(panels) + columns - 1) / columns
set terminal svg size 840,(340 * rows) dynamic enhanced font "Helvetica,Arial,sans-serif,14" background "#ffffff"
set multiplot layout rows, columns
