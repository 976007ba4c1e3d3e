#include "engine/fork_guard.h"

#include "engine/connection.h"
#include "engine/listener.h"
#include "engine/tunnel.h"
#include "io/descriptor.h"

static pthread_once_t installed = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static onc_link engines = {&engines, &engines};

static onc_engine *engine_at(onc_link *link) { return ONC_OWNER(link, onc_engine, fork_link); }

static void before_fork(void) {
  pthread_mutex_lock(&lock);
  ONC_EACH(link, &engines) pthread_mutex_lock(&engine_at(link)->turn_lock);
  onc_files_lock();
}

static void in_parent(void) {
  onc_files_unlock();
  ONC_EACH(link, &engines) pthread_mutex_unlock(&engine_at(link)->turn_lock);
  pthread_mutex_unlock(&lock);
}

/* Only closes. The poller's contents are shared with the parent, and any other lock may be held for ever. */
static void forsake(onc_engine *engine) {
  engine->forsaken = true;
  ONC_EACH(link, &engine->connections) {
    onc_connection *connection = ONC_OWNER(link, onc_connection, link);
    onc_close(&connection->watch.fd);
    if (connection->tunnel) onc_close(&connection->tunnel->watch.fd);
  }
  ONC_EACH(link, &engine->listeners) onc_close(&ONC_OWNER(link, onc_listener, link)->watch.fd);
  onc_close(&engine->notices);
  onc_alarm_destroy(&engine->alarm);
  if (engine->poller) engine->poller->backend->destroy(engine->poller);
  onc_board_close_descriptors(&engine->board);
}

static void in_child(void) {
  onc_files_close_all();
  onc_files_unlock();
  ONC_EACH(link, &engines) forsake(engine_at(link));
  onc_link_init(&engines);
  pthread_mutex_unlock(&lock);
}

static void install(void) { pthread_atfork(before_fork, in_parent, in_child); }

void onc_fork_guard_add(onc_engine *engine) {
  pthread_once(&installed, install);
  pthread_mutex_lock(&lock);
  onc_list_append(&engines, &engine->fork_link);
  pthread_mutex_unlock(&lock);
}

void onc_fork_guard_remove(onc_engine *engine) {
  pthread_mutex_lock(&lock);
  onc_unlink(&engine->fork_link);
  pthread_mutex_unlock(&lock);
}
