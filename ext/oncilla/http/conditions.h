/* Which part of a whole response a conditional or range request is to get (RFC 9110 sections 13 and 14). */
#ifndef ONC_HTTP_CONDITIONS_H
#define ONC_HTTP_CONDITIONS_H

#include "http/request.h"

/* Either validator may be empty. */
typedef struct {
  onc_slice etag, last_modified;
  uint64_t size;
} onc_representation;

typedef struct {
  int status; /* 200, 206, 304 or 416. */
  uint64_t offset, len;
} onc_selection;

/* For a GET or HEAD that would get a 200. Several ranges get all of it. */
onc_selection onc_select(const onc_request *request, const char *head, onc_representation whole);

#endif
