#include "plots/gnuplot.h"

#include "common/command/capture.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

char *gnuplot_draw(const char **problem, const char *script, size_t size)
{
    /* This process's, less what names a terminal or leads to a start-up file. */
    SCOPED string_list environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "GNUTERM=") && !starts_with(*variable, "HOME=") &&
            !starts_with(*variable, "XDG_CONFIG_HOME="))
            LIST_ADD(environment, *variable);
    /* Otherwise it starts with a window's, and may fail for want of its library. */
    LIST_ADD(environment, "GNUTERM=svg");
    LIST_ADD(environment, NULL);
    SCOPED_CAPTURE done =
        capture_fed((const char *[]){"gnuplot", "--default-settings", NULL}, environment.items, script, size);
    const char *element = done.succeeded ? strstr(done.output, "<svg") : NULL;
    if (done.start_error == ENOENT)
        *problem = "gnuplot is not installed; 'riffle report DIR' draws them where it is";
    else if (done.start_error)
        *problem = strerror(done.start_error);
    else if (!element)
        *problem = done.succeeded ? "gnuplot drew nothing" : "gnuplot failed; version 5.2 or later is needed";
    return copy_text(element);
}
