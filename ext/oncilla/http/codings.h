/* Which content codings a request takes (RFC 9110 12.5.3). */
#ifndef ONC_HTTP_CODINGS_H
#define ONC_HTTP_CODINGS_H

#include "http/request.h"

/* In the order of preference, where a client has none. */
#define ONC_CODINGS(X) X(zstd) X(br) X(gzip) X(deflate)

#define ONC_ENUMERATE(name) ONC_CODING_##name,
typedef enum { ONC_CODINGS(ONC_ENUMERATE) ONC_IDENTITY } onc_coding;
#undef ONC_ENUMERATE

typedef struct {
  unsigned accepted; /* A bit for each coding. */
  onc_coding chosen; /* Of those that are offered. */
} onc_codings;

/* `offered` has a bit for each coding. A request for a range takes none, since it counts the file's own
 * bytes. */
onc_codings onc_codings_of(onc_slice fields, unsigned offered);
/* ONC_IDENTITY for any that is not known. */
onc_coding onc_coding_named(onc_slice name);
const char *onc_coding_name(onc_coding coding);

#endif
