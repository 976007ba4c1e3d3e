/* Dates as HTTP writes them (RFC 9110 section 5.6.7). */
#ifndef ONC_HTTP_DATE_H
#define ONC_HTTP_DATE_H

#include <stdint.h>
#include <time.h>

#include "base/slice.h"

/* The text belongs to the calling thread, until its next call. */
onc_slice onc_http_date(time_t time);
/* Reads the form that `onc_http_date` writes, as a number that sorts as dates do. Zero for any other text. */
uint64_t onc_http_date_order(onc_slice text);

#endif
