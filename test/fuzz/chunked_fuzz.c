/* Chunked bodies. The decoder accepts exactly what the model does, with the same data and the same end,
 * however the input was split. Limits bound both the data and the bytes that it reads.
 *
 * Input: the size of each read, the limits on head and body, and then the chunks. */
#include "http1/chunked.h"
#include "support/fuzz.h"
#include "support/model.h"

typedef struct {
  onc_refusal refusal;
  bool done;
  size_t consumed;
  onc_buffer body;
} decoding;

static decoding decode(onc_slice input, const onc_limits *limits, size_t step) {
  decoding result = {0};
  onc_chunked chunked = {0};
  while (input.len > 0 && !result.refusal && !result.done) {
    onc_slice arrived = onc_slice_take(&input, step), data;
    char *copy = exact_copy(arrived);
    onc_slice shown = {copy, arrived.len}, left = shown;
    do {
      result.refusal = onc_chunked_decode(&chunked, limits, &left, &data);
      REQUIRE(data.len == 0 || (!result.refusal && lies_within(data, shown)));
      onc_buffer_append(&result.body, data);
    } while (data.len > 0);
    result.done = !result.refusal && chunked.state == ONC_CHUNK_DONE;
    REQUIRE(left.len == 0 || result.refusal || result.done);
    result.consumed += shown.len - left.len;
    free(copy);
  }
  return result;
}

static void require_same(const decoding *a, const decoding *b) {
  REQUIRE(a->refusal == b->refusal && a->done == b->done && a->consumed == b->consumed);
  REQUIRE(onc_slice_equals(onc_buffer_slice(&a->body), onc_buffer_slice(&b->body)));
}

static void check_against_model(onc_slice input, const decoding *roomy) {
  onc_buffer body = {0};
  onc_slice rest = input;
  REQUIRE(roomy->done == model_take_chunks(&rest, &body));
  if (roomy->done) {
    REQUIRE(roomy->consumed == input.len - rest.len);
    REQUIRE(onc_slice_equals(onc_buffer_slice(&roomy->body), onc_buffer_slice(&body)));
  }
  onc_buffer_destroy(&body);
}

static void check_limits(const decoding *limited, const decoding *roomy, const onc_limits *limits) {
  REQUIRE(limited->body.len <= limits->body);
  if (limited->done) {
    require_same(limited, roomy);
    REQUIRE(limited->consumed <= limits->head + (2 + ONC_CHUNK_ALLOWANCE) * limited->body.len);
  } else if (roomy->done) {
    REQUIRE(roomy->body.len > limits->body || roomy->consumed - roomy->body.len > limits->head);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len) {
  onc_slice input = {(const char *)bytes, len};
  size_t step = 1 + take_digit(&input);
  onc_limits limits = {0};
  limits.head = take_limit(&input);
  limits.body = take_limit(&input);

  decoding roomy = decode(input, &(onc_limits){.head = UINT64_MAX, .body = UINT64_MAX}, SIZE_MAX);
  decoding whole = decode(input, &limits, SIZE_MAX), split = decode(input, &limits, step);
  require_same(&whole, &split);
  check_against_model(input, &roomy);
  check_limits(&whole, &roomy, &limits);
  onc_buffer_destroy(&roomy.body);
  onc_buffer_destroy(&whole.body);
  onc_buffer_destroy(&split.body);
  return 0;
}
