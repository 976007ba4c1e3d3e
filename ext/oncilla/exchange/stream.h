/* The protocol's side of one exchange. Each protocol decides what these mean for its connection. I/O thread
 * only, and only until the exchange's channel is closed. */
#ifndef ONC_EXCHANGE_STREAM_H
#define ONC_EXCHANGE_STREAM_H

#include "http/refusal.h"

typedef struct onc_stream onc_stream;

typedef struct {
  /* Something has been posted. */
  void (*respond)(onc_stream *stream);
  /* Ends the exchange with the server's own answer. Only before its response has begun. */
  void (*refuse)(onc_stream *stream, onc_refusal refusal);
  /* Ends the exchange so that the client can tell that its response is incomplete. */
  void (*reset)(onc_stream *stream);
  /* The descriptor of the client's socket, borrowed. */
  int (*socket)(onc_stream *stream);
} onc_stream_ops;

struct onc_stream {
  const onc_stream_ops *ops;
};

#endif
