/* Names the kind of page that a path is, for an app that does not. */
#ifndef ONC_LOG_ROUTE_H
#define ONC_LOG_ROUTE_H

#include "base/buffer.h"

/* Appends the path with :id for each segment that names one thing: /posts/12.json becomes /posts/:id.json. */
void onc_route_fold(onc_buffer *route, onc_slice path);

#endif
