/* Puts a response on an HTTP/1 wire, and decides how its body is framed (RFC 9112 section 6). No I/O.
 *
 *   begin_head, the field lines, end_head --> (begin_data, the bytes, end_data)* --> end */
#ifndef ONC_HTTP1_ENCODER_H
#define ONC_HTTP1_ENCODER_H

#include <time.h>

#include "http/response.h"

#define ONC_H1_LAST_CHUNK "0\r\n\r\n"

typedef struct {
  bool chunked;
  bool close_delimited; /* A close would pass for the end of the body. */
  bool keep_alive;      /* Final after `end`. */
} onc_h1_encoder;

void onc_h1_begin_head(onc_buffer *out, int status);
onc_h1_encoder onc_h1_end_head(onc_buffer *out, const onc_response *response, const onc_request *request,
                               bool may_keep_alive, time_t date);
/* Around `len` bytes of the body. */
void onc_h1_begin_data(const onc_h1_encoder *encoder, onc_buffer *out, uint64_t len);
void onc_h1_end_data(const onc_h1_encoder *encoder, onc_buffer *out, uint64_t len);
void onc_h1_end(onc_h1_encoder *encoder, onc_buffer *out, const onc_response *response);

/* A whole 1xx response that the final one will follow. */
void onc_h1_interim(onc_buffer *out, int status, onc_slice lines);

#endif
