/* One request on an HTTP/2 connection. A refusal or a timeout ends only its stream. */
#ifndef ONC_HTTP2_H2_STREAM_H
#define ONC_HTTP2_H2_STREAM_H

#include "http2/h2_state.h"

/* NULL if memory has run out. */
onc_h2_stream *onc_h2_stream_open(onc_h2_session *h2, int32_t id);
void onc_h2_stream_add_field(onc_h2_stream *stream, onc_slice name, onc_slice value);
void onc_h2_stream_end_head(onc_h2_stream *stream, bool body_follows);
void onc_h2_stream_add_data(onc_h2_stream *stream, onc_slice data);
void onc_h2_stream_end_request(onc_h2_stream *stream);
/* Lets go of its exchange, and tells the client. The stream lasts until nghttp2 closes it. */
void onc_h2_stream_reset(onc_h2_stream *stream, uint32_t error);
/* Frees it. */
void onc_h2_stream_close(onc_h2_stream *stream);

#endif
