#include "plots/gnuplot.h"

#include "common/command/capture.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* One hang may be the figure's fault. After a second, the rest would only make the user wait. */
enum { MOST_HANGS = 2 };

char *gnuplot_draw(gnuplot_session *session, const char *script, size_t size)
{
    if (session->hangs == MOST_HANGS)
        return NULL;
    /* This process's, less what names a terminal or leads to a start-up file. */
    SCOPED string_list environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "GNUTERM=") && !starts_with(*variable, "HOME=") &&
            !starts_with(*variable, "XDG_CONFIG_HOME="))
            LIST_ADD(environment, *variable);
    /* Otherwise it starts with a window's, and may fail for want of its library. */
    LIST_ADD(environment, "GNUTERM=svg");
    LIST_ADD(environment, NULL);
    SCOPED_CAPTURE done = capture_fed((const char *[]){"gnuplot", "--default-settings", NULL},
                                      environment.items, script, size, session->seconds);
    const char *element = done.succeeded ? strstr(done.output, "<svg") : NULL;
    session->hangs += done.timed_out;
    if (done.timed_out)
        session->problem = "gnuplot ran past its time limit and was stopped; 'riffle report DIR' tries again";
    else if (done.start_error == ENOENT)
        session->problem = "gnuplot is not installed; 'riffle report DIR' draws them where it is";
    else if (done.start_error)
        session->problem = strerror(done.start_error);
    else if (!element)
        session->problem =
            done.succeeded ? "gnuplot drew nothing" : "gnuplot failed; version 5.2 or later is needed";
    return copy_text(element);
}
