/* The formats of the logs, and what a client's bytes can do to them. */
#include "log/log_line.h"
#include "log/log_writer.h"
#include "support/check.h"
#include "support/random.h"

typedef void format(onc_buffer *line, const onc_log_entry *entry);

static format *const formats[] = {onc_log_line_common, onc_log_line_json, onc_log_line_gvl};
static const onc_settings settings = {.sees_gvl = true, .workers = 2, .policy.gvl_admission = true};

static onc_log_entry ordinary(void) {
  return (onc_log_entry){.settings = &settings,
                         .threads = 5,
                         .worker = 1,
                         .at = 1709211909 * ONC_SECOND + 42 * ONC_MILLISECOND,
                         .address = ONC_LITERAL("192.0.2.7"),
                         .method = ONC_LITERAL("GET"),
                         .path = ONC_LITERAL("/notes"),
                         .query = ONC_LITERAL("page=2"),
                         .route = ONC_LITERAL("/notes"),
                         .saturation = 250,
                         .http11 = true,
                         .status = 200,
                         .bytes = 512,
                         .duration = 1048300 * ONC_MICROSECOND,
                         .ran = true,
                         .expected = 9 * ONC_MILLISECOND,
                         .held_back = 1500 * ONC_MICROSECOND,
                         .timing = {.queue = 2 * ONC_MILLISECOND,
                                    .gvl = {[ONC_GVL_RUNNING] = 11 * ONC_MILLISECOND,
                                            [ONC_GVL_IDLE] = 1034 * ONC_MILLISECOND,
                                            [ONC_GVL_STALLED] = ONC_MILLISECOND},
                                    .cpu = 10 * ONC_MILLISECOND}};
}

static void check_line(format *write, onc_log_entry entry, const char *expected) {
  onc_buffer line = {0};
  write(&line, &entry);
  CHECK_BYTES(onc_buffer_slice(&line), expected);
  onc_buffer_destroy(&line);
}

TEST(the_common_format) {
  check_line(onc_log_line_common, ordinary(),
             "192.0.2.7 - - [29/Feb/2024:13:05:09 +0000] \"GET /notes?page=2 HTTP/1.1\" 200 512 1.048300"
             " queue=0.002000 run=0.011000 idle=1.034000 stall=0.001000\n");
}

TEST(the_json_format) {
  check_line(onc_log_line_json, ordinary(),
             "{\"oncilla\":1,\"time\":\"2024-02-29T13:05:09.042Z\",\"worker\":1,\"method\":\"GET\","
             "\"route\":\"/notes\",\"status\":200,\"duration_ms\":1048.300,\"queue_ms\":2.000,"
             "\"app_ms\":1046.000,\"run_ms\":11.000,\"idle_ms\":1034.000,\"stall_ms\":1.000,"
             "\"ceiling_ms\":0.000,\"cpu_ms\":10.000,\"gc_ms\":0.000,\"expected_ms\":9.000,"
             "\"held_back_ms\":1.500,\"threads\":5,\"admission\":true,"
             "\"workers\":2,\"saturation\":0.250,\"address\":\"192.0.2.7\",\"path\":\"/notes\","
             "\"query\":\"page=2\",\"bytes\":512}\n");
}

TEST(a_request_that_could_not_be_read_has_dashes) {
  onc_log_entry entry = {.settings = &settings, .address = ONC_LITERAL("::1"), .status = 400};
  check_line(onc_log_line_common, entry,
             "::1 - - [01/Jan/1970:00:00:00 +0000] \"-\" 400 - 0.000000 queue=0.000000\n");
}

TEST(bytes_that_could_end_a_field_or_a_line_are_percent_encoded) {
  onc_log_entry entry = ordinary();
  entry.path = entry.route = ONC_LITERAL("/\"\\ \r\n\0\x1b\x7f\xff%41");
  const char encoded[] = "/%22%5C%20%0D%0A%00%1B%7F%FF%41";
  for (size_t i = 0; i < ONC_COUNT(formats); i++) {
    onc_buffer line = {0};
    formats[i](&line, &entry);
    CHECK(memmem(line.bytes, line.len, encoded, strlen(encoded)) != NULL);
    onc_buffer_destroy(&line);
  }
}

typedef struct {
  size_t len, punctuation, unprintable;
} shape;

static shape shape_of(format *write, const onc_log_entry *entry) {
  onc_buffer line = {0};
  write(&line, entry);
  shape found = {.len = line.len};
  for (size_t i = 0; i < line.len; i++) {
    found.punctuation += line.bytes[i] == '"' || line.bytes[i] == '\\' || line.bytes[i] == ' ';
    found.unprintable += line.bytes[i] < ' ' || line.bytes[i] > '~';
  }
  CHECK_EQ(line.bytes[line.len - 1], '\n');
  onc_buffer_destroy(&line);
  return found;
}

static onc_log_entry with_text(onc_slice text) {
  onc_log_entry entry = ordinary();
  entry.address = entry.method = entry.path = entry.query = entry.route = text;
  return entry;
}

TEST(no_text_changes_the_shape_of_a_line) {
  test_random random = random_seeded(1);
  onc_log_entry plain = with_text(ONC_LITERAL("a"));
  char text[2000];
  for (int round = 0; round < 200; round++) {
    size_t len = 1 + random_below(&random, sizeof text);
    for (size_t i = 0; i < len; i++) text[i] = (char)random_next(&random);
    onc_log_entry entry = with_text((onc_slice){text, len});
    format *write = RANDOM_PICK(&random, formats);
    shape found = shape_of(write, &entry);
    CHECK_EQ(found.punctuation, shape_of(write, &plain).punctuation);
    CHECK_EQ(found.unprintable, 1);
  }
}

TEST(the_longest_line_goes_through_a_pipe_whole) {
  onc_settings most = {.sees_gvl = true, .workers = UINT32_MAX};
  char text[5000];
  /* Plain bytes in front decide how far the last escape reaches past a field's limit. */
  for (size_t plain = 0; plain < 3; plain++) {
    memset(text, '\n', sizeof text);
    memset(text, 'a', plain);
    onc_log_entry entry = with_text((onc_slice){text, sizeof text});
    onc_time age = ONC_NEVER / 2;
    entry.settings = &most;
    entry.worker = entry.threads = UINT32_MAX;
    entry.bytes = UINT64_MAX;
    entry.streamed = entry.health = true;
    entry.duration = entry.queue_at_ceiling = age;
    entry.timing = (onc_timing){age, {age, age, age}, age, age};
    for (size_t i = 0; i < ONC_COUNT(formats); i++)
      CHECK(shape_of(formats[i], &entry).len <= ONC_LONGEST_LINE);
  }
}
