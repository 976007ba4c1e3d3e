/* Every reason for which the server answers a request by itself. */
#ifndef ONC_HTTP_REFUSAL_H
#define ONC_HTTP_REFUSAL_H

#define ONC_REFUSALS(X)                                                                  \
  X(BAD_METHOD, 400, "the request does not start with a method")                         \
  X(TLS_HANDSHAKE, 400, "this is a TLS handshake, but the port speaks plain HTTP")       \
  X(PLAIN_HTTP, 400, "this is plain HTTP, but the port speaks TLS. Use https://")        \
  X(BAD_PROXY_HEADER, 400, "the PROXY header is malformed")                              \
  X(NO_PROXY_HEADER, 400, "this port requires a PROXY header")                           \
  X(STRANGE_PROXY, 400, "a PROXY header came from outside trusted_proxies")              \
  X(BAD_TARGET, 400, "the request target is malformed")                                  \
  X(BAD_VERSION, 400, "the request line does not end with an HTTP version and CRLF")     \
  X(BAD_LINE_END, 400, "a line does not end with CRLF")                                  \
  X(BAD_FIELD_NAME, 400, "a field name is malformed")                                    \
  X(BAD_FIELD_VALUE, 400, "a field value holds a control character")                     \
  X(BAD_HOST, 400, "the Host field is missing, repeated or malformed")                   \
  X(BAD_LENGTH, 400, "Content-Length is repeated or not a number")                       \
  X(BAD_FRAMING, 400, "Transfer-Encoding leaves the length of the body ambiguous")       \
  X(BAD_CHUNK, 400, "a chunk of the body is malformed")                                  \
  X(LONG_EXTENSIONS, 400, "the chunk extensions are larger than head_limit")             \
  X(CUT_SHORT, 400, "the request ended before it was complete")                          \
  X(SLOW_HEAD, 408, "the request head did not arrive within first_data_timeout")         \
  X(SLOW_BODY, 408, "the request body was silent for longer than body_timeout")          \
  X(TRICKLING_BODY, 408, "the request body came more slowly than min_data_rate")         \
  X(LARGE_BODY, 413, "the request body is larger than http_content_length_limit")        \
  X(LONG_TARGET, 414, "the request target is longer than target_limit")                  \
  X(GREEDY_CLIENT, 429, "the client has as many connections as client_connection_limit") \
  X(LARGE_HEAD, 431, "the request's fields are larger than head_limit")                  \
  X(MANY_FIELDS, 431, "the request has more fields than field_limit")                    \
  X(UNKNOWN_CODING, 501, "chunked is the only supported transfer coding")                \
  X(QUEUE_FULL, 503, "more requests are waiting than queue_limit")                       \
  X(LONG_WAIT, 503, "the request waited for longer than queue_timeout")                  \
  X(STUCK, 503, "requests have waited for stuck_after, and none has ended")              \
  X(NO_ROOM, 503, "there is no room for the request in memory or in spool_dir")          \
  X(HEADS_FULL, 503, "large request heads have used up head_memory_limit")               \
  X(MANY_HEADS, 503, "the connection's heads are larger than http2_head_limit")          \
  X(SLOW_APP, 504, "the response did not start within request_timeout")                  \
  X(UNKNOWN_VERSION, 505, "this connection speaks only HTTP/1.0 and HTTP/1.1")

#define ONC_REFUSAL_NAME(name, status, cause) ONC_##name,
typedef enum { ONC_ACCEPTED, ONC_REFUSALS(ONC_REFUSAL_NAME) } onc_refusal;
#undef ONC_REFUSAL_NAME

int onc_refusal_status(onc_refusal refusal);
const char *onc_refusal_cause(onc_refusal refusal);

#endif
