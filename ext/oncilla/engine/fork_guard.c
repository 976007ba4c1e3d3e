#include "engine/fork_guard.h"

static pthread_once_t installed = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static onc_link guards = {&guards, &guards};

static onc_loop *loop_at(onc_link *link) { return ONC_OWNER(link, onc_fork_guard, link)->loop; }

static void before_fork(void) {
  pthread_mutex_lock(&lock);
  ONC_EACH(link, &guards) pthread_mutex_lock(&loop_at(link)->reactor.context->io_lock);
  onc_files_lock();
}

static void in_parent(void) {
  onc_files_unlock();
  ONC_EACH(link, &guards) pthread_mutex_unlock(&loop_at(link)->reactor.context->io_lock);
  pthread_mutex_unlock(&lock);
}

static void in_child(void) {
  onc_contexts_note_fork();
  onc_files_close_all();
  onc_files_unlock();
  ONC_EACH(link, &guards) onc_loop_after_fork(loop_at(link));
  onc_link_init(&guards);
  pthread_mutex_unlock(&lock);
}

static void install(void) { pthread_atfork(before_fork, in_parent, in_child); }

void onc_fork_guard_add(onc_fork_guard *guard, onc_loop *loop) {
  pthread_once(&installed, install);
  pthread_mutex_lock(&lock);
  guard->loop = loop;
  onc_list_append(&guards, &guard->link);
  pthread_mutex_unlock(&lock);
}

void onc_fork_guard_remove(onc_fork_guard *guard) {
  pthread_mutex_lock(&lock);
  onc_unlink(&guard->link);
  pthread_mutex_unlock(&lock);
}
