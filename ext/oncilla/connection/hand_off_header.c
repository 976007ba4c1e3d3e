#include "connection/hand_off_header.h"

#include "http/address.h"

/* Seen as a byte, since to load any other value as a bool is undefined. */
static bool is_flag(const bool *flag) { return *(const unsigned char *)flag <= 1; }

static bool is_address(const onc_peer *peer) {
  onc_slice text = {peer->address, strnlen(peer->address, sizeof peer->address)};
  struct in6_addr binary;
  return onc_parse_address(AF_INET, text, &binary) || onc_parse_address(AF_INET6, text, &binary);
}

/* The sender may be another release, and its mistake must not become this worker's crash. */
bool onc_hand_off_header_read(onc_hand_off_header *header, onc_slice *message) {
  if (message->len < sizeof *header) return false;
  memcpy(header, onc_slice_take(message, sizeof *header).bytes, sizeof *header);
  return is_flag(&header->secure) && is_flag(&header->peer.preamble_done) &&
         is_flag(&header->peer.over_unix) && !(header->secure && header->peer.preamble_done) &&
         is_address(&header->peer) && header->history.arrived >= 0 && header->history.arrived < ONC_NEVER;
}
