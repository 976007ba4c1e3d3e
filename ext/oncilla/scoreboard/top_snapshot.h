/* The scoreboard as JSON, for `oncilla top`. lib/oncilla/control/top_protocol.rb gives the form of the lines.
 */
#ifndef ONC_SCOREBOARD_TOP_SNAPSHOT_H
#define ONC_SCOREBOARD_TOP_SNAPSHOT_H

#include "base/slice.h"
#include "scoreboard/shared_state.h"

/* Waits for one client of a non-blocking Unix listener, or for a signal. A client of this process's user gets
 * the heading and the workers' figures, and any other gets nothing. SIGPIPE must not end the process.
 * False if a signal ended the wait. */
bool onc_top_snapshot_serve_one(int listener, onc_scoreboard *scores, onc_slice heading);

#endif
