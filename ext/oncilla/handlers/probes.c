#include "handlers/probes.h"

#include "exchange/response_writer.h"
#include "scoreboard/metrics.h"

static int say(onc_buffer *text, int status, const char *words) {
  onc_buffer_append(text, onc_slice_of(words));
  return status;
}

/* One that is leaving has been dealt with. */
static int liveness(onc_scoreboard *scores, onc_buffer *text) {
  ONC_EACH_SLOT(slot, scores) {
    if (atomic_load(&slot->state) == ONC_SLOT_SERVING && atomic_load(&slot->gauges.stuck))
      onc_buffer_printf(text, "worker %u is stuck\n", (unsigned)atomic_load(&slot->index));
  }
  return text->len > 0 ? 503 : say(text, 200, "ok\n");
}

static int readiness(onc_scoreboard *scores, onc_buffer *text) {
  if (atomic_load(&scores->unready) || atomic_load(&scores->stopping)) return say(text, 503, "stopping\n");
  ONC_EACH_SLOT(slot, scores) {
    if (atomic_load(&slot->state) == ONC_SLOT_SERVING && !atomic_load(&slot->gauges.stuck))
      return say(text, 200, "ok\n");
  }
  return say(text, 503, "no worker is serving\n");
}

static onc_refusal answer(onc_handler *handler, onc_exchange *exchange) {
  (void)handler;
  onc_scoreboard *scores = exchange->context->shared.scores;
  onc_slice path = onc_span_in(exchange->head, exchange->request.path);
  onc_buffer text = {0};
  const char *type = "text/plain";
  int status = 200;
  if (ONC_SPELLS(path, "/livez")) {
    status = liveness(scores, &text);
  } else if (ONC_SPELLS(path, "/readyz")) {
    status = readiness(scores, &text);
  } else if (ONC_SPELLS(path, "/metrics")) {
    onc_metrics_write(&text, scores);
    type = "text/plain; version=0.0.4; charset=utf-8";
  } else {
    status = say(&text, 404, "This port serves /livez, /readyz and /metrics.\n");
  }
  onc_refusal outcome = text.failed ? ONC_NO_ROOM : ONC_ACCEPTED;
  if (!text.failed) onc_writer_answer(exchange, status, type, onc_buffer_slice(&text));
  onc_buffer_destroy(&text);
  return outcome;
}

void onc_probes_handler_init(onc_handler *handler) { *handler = (onc_handler){.start = answer}; }
