/* The scoreboard as text, for `oncilla top`. lib/oncilla/control/top_protocol.rb gives the form of the lines. */
#ifndef ONC_ENGINE_BULLETIN_H
#define ONC_ENGINE_BULLETIN_H

#include "base/slice.h"
#include "engine/board.h"

/* Waits for one client of a non-blocking Unix listener, or for a signal. A client of this process's user gets
 * the heading and the workers' figures, and any other gets nothing. SIGPIPE must not end the process.
 * False if a signal ended the wait. */
bool onc_bulletin_serve_one(int listener, onc_scoreboard *scores, onc_slice heading);

#endif
