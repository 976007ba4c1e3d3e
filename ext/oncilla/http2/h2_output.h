/* Takes one response from its queue, and gives it to nghttp2 as the windows allow. */
#ifndef ONC_HTTP2_H2_OUTPUT_H
#define ONC_HTTP2_H2_OUTPUT_H

#include "http2/h2_state.h"

/* Something has been posted. Returns the error to reset the stream with, or zero. */
uint32_t onc_h2_output_collect(onc_h2_stream *stream);
/* A whole response of the server's own. Empties `text`. Returns as `collect` does. */
uint32_t onc_h2_output_own(onc_h2_stream *stream, const onc_request *request, int status, onc_buffer *text);
void onc_h2_output_continue(onc_h2_stream *stream);
/* Sends a comment on an event stream that is between two events. */
void onc_h2_output_heartbeat(onc_h2_stream *stream);

#endif
