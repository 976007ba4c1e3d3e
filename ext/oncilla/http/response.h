/* A response as every version of HTTP has it: a status, fields, and a body of known or unknown length.
 *
 *   begin --> add_field* --> end_head --> add_to_body* */
#ifndef ONC_HTTP_RESPONSE_H
#define ONC_HTTP_RESPONSE_H

#include "base/buffer.h"
#include "http/request.h"

#define ONC_LENGTH_UNKNOWN UINT64_MAX

typedef struct {
  int status;
  uint64_t length;      /* As the head declares it, or ONC_LENGTH_UNKNOWN. */
  uint64_t body_length; /* As the server knows it beforehand, or ONC_LENGTH_UNKNOWN. */
  uint64_t body_bytes;  /* So far. */
  size_t fields_len;    /* Of the lines that `add_field` has written. */
  bool has_body;        /* Not for HEAD, 1xx, 204 and 304. */
  bool hijacked;        /* The app takes the socket after the head. */
  bool opaque;  /* The body is not the server's to frame: it is hijacked, coded by the app, or a tunnel. */
  bool overran; /* The app has given more than `length`. */

  uint32_t tail; /* The last bytes of an event stream, the very last lowest. */

  /* What the fields say. */
  bool closes, has_date, has_connection, has_coding, encoded, app_chunks, event_stream, download;
} onc_response;

/* `status` has three digits. */
static inline void onc_response_begin(onc_response *response, int status) {
  *response = (onc_response){.status = status, .length = ONC_LENGTH_UNKNOWN};
}

/* Adds a line in the form of onc_request's fields for each line of `value`. A name or line that could break
 * the head is left out, and so is what the protocol writes by itself. */
void onc_response_add_field(onc_response *response, onc_buffer *lines, onc_slice name, onc_slice value);
void onc_response_end_head(onc_response *response, const onc_request *request, uint64_t body_length,
                           bool hijacked);
/* Returns how many of `len` more bytes the body has room for, and counts those. */
uint64_t onc_response_add_to_body(onc_response *response, uint64_t len);

/* For each part of the body. */
void onc_response_follow_events(onc_response *response, onc_slice bytes);
/* Whether a comment can follow the body so far, and change no event. */
bool onc_response_between_events(const onc_response *response);

/* The head of a short response of the server's own, after which the connection ends. */
void onc_response_own_head(onc_response *response, onc_buffer *lines, const onc_request *request, int status,
                           const char *type, uint64_t length);

/* One field line, as it is given. */
void onc_write_field(onc_buffer *lines, onc_slice name, onc_slice value);

#endif
