/* Rewrites the fields of an HTTP/2 request as a head of HTTP/1.1. So both pass the same parser, and all that
 * follows reads one form. No I/O. */
#ifndef ONC_HTTP2_H2_HEAD_H
#define ONC_HTTP2_H2_HEAD_H

#include "base/buffer.h"
#include "http/refusal.h"
#include "http/request.h"

/* All zeroes is a head with no fields. */
typedef struct {
  onc_buffer pseudo, lines;
  onc_span method, path, authority; /* In `pseudo`. */
  uint64_t size;                    /* As RFC 9113 6.5.2 counts it. */
  onc_refusal refusal;              /* Further fields are dropped. */
} onc_h2_head;

/* The pseudo-fields come first, as nghttp2 makes sure. */
void onc_h2_head_add(onc_h2_head *head, const onc_limits *limits, onc_slice name, onc_slice value);
/* Writes the head to `text`, which is empty and which `request` then describes. */
onc_refusal onc_h2_head_finish(const onc_h2_head *head, const onc_limits *limits, onc_buffer *text,
                               onc_request *request);
/* Leaves an empty, usable head. */
void onc_h2_head_destroy(onc_h2_head *head);

#endif
