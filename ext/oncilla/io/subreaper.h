/* Whether orphaned descendants become this process's children. Only Linux is asked. */
#ifndef ONC_IO_SUBREAPER_H
#define ONC_IO_SUBREAPER_H

#include <stdbool.h>

/* It lasts through exec, and no fork inherits it. Returns whether it is now on. */
bool onc_subreaper_set(bool on);

#endif
