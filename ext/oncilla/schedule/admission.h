/* Admission: a job starts when it comes before all that hold or want the GVL.
 *
 * A thread passes three points. It is woken when admission is not closed, approaches until a release of the
 * GVL has proved more than brief, and is admitted once it has the GVL, if admission is open still.
 *
 * One health check at a time goes ahead of the other jobs, while admission is closed and past the ceiling.
 * The rest start only when no other job waits. */
#ifndef ONC_SCHEDULE_ADMISSION_H
#define ONC_SCHEDULE_ADMISSION_H

#include "schedule/pool.h"

/* After every event. Returns a thread that the caller must wake, or NULL. */
onc_pool_thread *onc_admission_wake_one(onc_pool *pool, onc_time now);
/* For a thread on its way, without the GVL. Returns when to ask again; `now` or earlier means: take the GVL.
 * ONC_NEVER means that the thread is idle again. */
onc_time onc_admission_approach(onc_pool *pool, onc_pool_thread *thread, onc_time now);
/* For a thread with the GVL and no job. Gives it the next job, or makes it idle and returns NULL. */
onc_job *onc_admission_admit(onc_pool *pool, onc_pool_thread *thread, onc_time now);
/* When `wake_one` should be called again even if nothing happens. */
onc_time onc_admission_deadline(const onc_pool *pool, onc_time now);

#endif
