/* Writes an HTTP/1 response into a buffer, and decides how its body is framed (RFC 9112 section 6).
 *
 *   begin --> add_field* --> end_head --> (open_piece, the caller's bytes, close_piece)* --> end */
#ifndef ONC_HTTP_RESPONSE_H
#define ONC_HTTP_RESPONSE_H

#include <time.h>

#include "base/buffer.h"
#include "http/request.h"

#define ONC_LENGTH_UNKNOWN UINT64_MAX
#define ONC_LAST_CHUNK "0\r\n\r\n"

typedef enum {
  ONC_FRAME_NOTHING, /* HEAD, 1xx, 204 and 304 */
  ONC_FRAME_LENGTH,
  ONC_FRAME_CHUNKS,
  ONC_FRAME_RAW, /* The app frames the body itself, or the end of the connection does. */
} onc_framing;

typedef struct {
  int status;
  onc_framing framing;
  uint64_t length; /* As the head declares it, or ONC_LENGTH_UNKNOWN. */
  uint64_t body_bytes;
  bool keep_alive;
  bool has_date, has_connection, has_coding, app_chunks;
  bool event_stream, download;
} onc_response;

/* What the server knows of a response beyond its fields. */
typedef struct {
  uint64_t body_length; /* Or ONC_LENGTH_UNKNOWN. */
  bool may_keep_alive;
  bool hijacked; /* The app takes the socket after the head. */
  time_t date;
} onc_response_terms;

/* `status` has three digits. */
void onc_response_begin(onc_response *response, onc_buffer *out, int status);
/* Writes a line for each line of `value`. A name or line that could break the head is left out. */
void onc_response_add_field(onc_response *response, onc_buffer *out, onc_slice name, onc_slice value);
void onc_response_end_head(onc_response *response, onc_buffer *out, const onc_request *request,
                           onc_response_terms terms);

/* Returns how many of `len` bytes the body has room for. If any, append them and call close_piece. */
uint64_t onc_response_open_piece(onc_response *response, onc_buffer *out, uint64_t len);
void onc_response_close_piece(const onc_response *response, onc_buffer *out);
/* Afterwards `keep_alive` says whether the connection can carry another request. */
void onc_response_end(onc_response *response, onc_buffer *out);

/* Writes the rest of a response whose body is `text`. */
void onc_response_end_with(onc_response *response, onc_buffer *out, const onc_request *request,
                           bool may_keep_alive, onc_slice text);

#endif
