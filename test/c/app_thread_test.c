/* App threads that the test itself plays, step by step. */
#include <sched.h>
#include <unistd.h>

#include "support/check.h"
#include "support/rig.h"

/* There is no I/O thread, so that nothing else can wake it. */
TEST(a_thread_that_wakes_itself_for_a_forced_admission_does_not_sleep) {
  onc_settings settings = rig_settings(&onc_poll_backend);
  settings.policy.gvl_admission = true;
  settings.policy.forced_admission_after = ONC_MILLISECOND;
  rig server;
  rig_open(&server, &settings, NULL, NULL);
  onc_pool *pool = &server.dispatcher->pool;

  onc_job running = {.arrived = onc_now() - ONC_SECOND}, overdue = running;
  onc_app_thread *busy = onc_app_thread_create(server.dispatcher);
  onc_pool_enqueue(pool, &running);
  onc_pool_start(pool, &busy->waiter.thread, &running, running.arrived);
  onc_app_thread *waking = onc_app_thread_create(server.dispatcher);
  onc_pool_enqueue(pool, &overdue);

  alarm(30); /* Ends the program if the thread sleeps. */
  CHECK(onc_app_thread_wait(waking));
  alarm(0);
  CHECK(pool->granted);

  onc_pool_withdraw(pool, &overdue);
  onc_pool_finish(pool, &busy->waiter.thread, onc_now());
  onc_app_thread_destroy(busy);
  onc_app_thread_destroy(waking);
  rig_stop(&server);
}

TEST(a_request_has_its_whole_timeout_on_a_thread_that_read_the_clock_before_it_came) {
  onc_settings settings = rig_settings(&onc_poll_backend);
  settings.request_timeout = 100 * ONC_SECOND;
  rig server;
  rig_open(&server, &settings, NULL, NULL);
  CHECK(onc_engine_start(server.engine));
  onc_app_thread *thread = onc_app_thread_create(server.dispatcher);
  onc_time before = onc_now() - ONC_SECOND;
  int client = rig_connect(&server);
  rig_send(client, ONC_LITERAL("GET / HTTP/1.1\r\nHost: a\r\n\r\n"));

  onc_exchange *exchange;
  while (!(exchange = onc_app_thread_take(thread, before, 0))) sched_yield();
  CHECK_EQ(exchange->run.deadline - exchange->arrival.queued_here, settings.request_timeout);

  onc_app_thread_destroy(thread);
  close(client);
  rig_stop(&server);
}
