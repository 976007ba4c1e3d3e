#include "http1/parser.h"

static onc_parse_event parse_head(onc_parser *parser, const onc_limits *limits, onc_slice *input,
                                  onc_slice *data) {
  /* RFC 9112 2.2: some clients send an empty line after a body. */
  while (parser->head.scanned == 0 && input->len > 0 && (input->bytes[0] == '\r' || input->bytes[0] == '\n'))
    onc_slice_take(input, 1);

  parser->refusal = onc_head_parse(&parser->head, limits, *input);
  if (parser->refusal) return ONC_PARSE_REFUSED;
  if (parser->head.state != ONC_HEAD_DONE) return ONC_PARSE_MORE;
  *data = onc_slice_take(input, parser->head.request.head_len);
  return ONC_PARSE_HEAD;
}

static onc_parse_event parse_body(onc_parser *parser, const onc_limits *limits, onc_slice *input,
                                  onc_slice *data) {
  bool complete;
  if (parser->head.request.chunked) {
    parser->refusal = onc_chunked_decode(&parser->chunked, limits, input, data);
    if (parser->refusal) return ONC_PARSE_REFUSED;
    complete = parser->chunked.state == ONC_CHUNK_DONE;
  } else {
    uint64_t left = parser->head.request.content_length - parser->body_read;
    *data = onc_slice_take(input, left < input->len ? (size_t)left : input->len);
    parser->body_read += data->len;
    complete = left == 0;
  }
  if (data->len > 0) return ONC_PARSE_BODY;
  if (!complete) return ONC_PARSE_MORE;
  *parser = (onc_parser){0};
  return ONC_PARSE_END;
}

onc_parse_event onc_parse(onc_parser *parser, const onc_limits *limits, onc_slice *input, onc_slice *data) {
  if (parser->refusal) return ONC_PARSE_REFUSED;
  if (parser->head.state == ONC_HEAD_DONE) return parse_body(parser, limits, input, data);
  return parse_head(parser, limits, input, data);
}
