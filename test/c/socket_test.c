/* Socket calls, and the choice of a listener for a connection that another process has accepted. */
#include "io/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/listener.h"
#include "io/descriptor.h"
#include "support/check.h"
#include "support/identity.h"

TEST(a_pair_that_gets_only_one_descriptor_names_none) {
  int lowest_free = dup(STDERR_FILENO);
  close(lowest_free);
  struct rlimit usual;
  getrlimit(RLIMIT_NOFILE, &usual);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free + 1, usual.rlim_max});
  int ends[2] = {lowest_free, lowest_free};
  bool paired = onc_socket_pair(ends);
  setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(!paired && ends[0] == -1 && ends[1] == -1);
}

/* It does not listen, so several can share a port. The first chooses the port. */
static int bound_to(in_addr_t host, in_port_t *port) {
  int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = *port, .sin_addr.s_addr = htonl(host)};
  socklen_t len = sizeof address;
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  CHECK(bind(fd, (struct sockaddr *)&address, len) == 0);
  getsockname(fd, (struct sockaddr *)&address, &len);
  *port = address.sin_port;
  return fd;
}

TEST(a_client_that_resets_before_it_is_accepted_never_passes_for_one_on_a_unix_socket) {
  in_port_t port = 0;
  int listener = bound_to(INADDR_LOOPBACK, &port), client = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = port, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  CHECK(listen(listener, 1) == 0 && connect(client, (struct sockaddr *)&address, sizeof address) == 0);
  onc_socket_discard(client);
  close(client);
  onc_peer peer;
  int fd = onc_socket_accept(listener, &peer);
  CHECK(fd < 0 ? onc_socket_lost_one_client(errno) : !peer.over_unix);
  onc_close(&fd);
  close(listener);
}

TEST(a_connection_belongs_to_the_listener_on_its_own_address_before_a_wildcard) {
  static onc_reactor reactor;
  reactor.poller = onc_poll_backend.create();
  onc_tls_context *contexts[] = {identity_context(), identity_context()};
  onc_listeners listeners;
  onc_listeners_init(&listeners, &reactor, false);
  in_port_t port = 0;
  int wildcard = bound_to(INADDR_ANY, &port), exact = bound_to(INADDR_LOOPBACK, &port);
  CHECK(onc_listeners_add(&listeners, wildcard, (onc_listen_options){.tls = contexts[0]}));
  CHECK(onc_listeners_tls_for(&listeners, exact) == contexts[0]);
  CHECK(onc_listeners_add(&listeners, exact, (onc_listen_options){.tls = contexts[1]}));
  CHECK(onc_listeners_tls_for(&listeners, exact) == contexts[1]);
  onc_listeners_close(&listeners);
  onc_poll_backend.destroy(reactor.poller);
  for (size_t i = 0; i < ONC_COUNT(contexts); i++) onc_tls_context_release(contexts[i]);
  close(wildcard);
  close(exact);
}
