# Prints a header with the project's own includes written out in place, each once. Run from the top of the tree.
function emit(path,    line, parts, status) {
    if (path in emitted)
        return
    emitted[path] = 1
    while ((status = (getline line < path)) > 0) {
        if (line ~ /^#include "/) {
            split(line, parts, "\"")
            emit(parts[2])
        } else {
            print line
        }
    }
    if (status < 0) {
        print "amalgamate: cannot read " path > "/dev/stderr"
        exit 1
    }
    close(path)
}

BEGIN { emit(ARGV[1]) }
