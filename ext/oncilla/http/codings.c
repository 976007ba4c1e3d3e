#include "http/codings.h"

#define NAME_OF(name) #name,
#define UNLISTED (-1)

static const char *const names[] = {ONC_CODINGS(NAME_OF) "identity", "*"};
enum { ANY = ONC_IDENTITY + 1, ITEMS };

static int item_named(onc_slice name) {
  if (ONC_SPELLS(name, "x-gzip")) return ONC_CODING_gzip; /* RFC 9110 8.4.1.3 */
  int item = 0;
  while (item < ITEMS && !onc_slice_spells(name, onc_slice_of(names[item]))) item++;
  return item;
}

onc_coding onc_coding_named(onc_slice name) {
  int item = item_named(name);
  return item < ONC_IDENTITY ? (onc_coding)item : ONC_IDENTITY;
}

const char *onc_coding_name(onc_coding coding) { return names[coding]; }

/* RFC 9110 12.4.2, in thousandths. One that is malformed refuses, which is always safe. */
static int weight_of(onc_slice parameter) {
  if (parameter.len == 0) return 1000;
  if (!onc_slice_starts(parameter, ONC_LITERAL("q="))) return 0;
  onc_slice_take(&parameter, 2);
  onc_slice whole = onc_slice_split(&parameter, '.');
  if (whole.len != 1 || parameter.len > 3 || !onc_all(whole, ONC_CHAR_DIGIT) ||
      !onc_all(parameter, ONC_CHAR_DIGIT))
    return 0;
  int weight = whole.bytes[0] - '0';
  for (size_t i = 0; i < 3; i++) weight = weight * 10 + (i < parameter.len ? parameter.bytes[i] - '0' : 0);
  return weight <= 1000 ? weight : 0;
}

static void read_list(onc_slice list, int weights[ITEMS]) {
  for (onc_slice text; onc_next_item(&list, &text);) {
    int item = item_named(onc_trim(onc_slice_split(&text, ';'))), weight = weight_of(onc_trim(text));
    if (item < ITEMS && (weights[item] == UNLISTED || weight < weights[item])) weights[item] = weight;
  }
}

onc_codings onc_codings_of(onc_slice fields, unsigned offered) {
  onc_codings codings = {.chosen = ONC_IDENTITY};
  int weights[ITEMS];
  for (int item = 0; item < ITEMS; item++) weights[item] = UNLISTED;
  for (onc_slice name, value; onc_next_field(&fields, &name, &value);) {
    if (ONC_SPELLS(name, "range")) return codings;
    if (ONC_SPELLS(name, "accept-encoding")) read_list(value, weights);
  }
  int best = weights[ONC_IDENTITY] - 1;
  for (int coding = 0; coding < ONC_IDENTITY; coding++) {
    int weight = weights[coding] == UNLISTED ? weights[ANY] : weights[coding];
    if (weight <= 0) continue;
    codings.accepted |= 1U << coding;
    if (weight <= best || !(offered & 1U << coding)) continue;
    best = weight;
    codings.chosen = (onc_coding)coding;
  }
  return codings;
}
