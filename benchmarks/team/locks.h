/* A team's locks, which lie in shared memory and are ready when zeroed. */
#pragma once

#ifdef TEAM_OF_THREADS
#include <pthread.h>

typedef pthread_mutex_t Mutex;
typedef pthread_cond_t Condition;
#define TEAM_CALL(name) pthread_##name
#else
#include <yasmin.h>

typedef sci_mutex_t Mutex;
typedef sci_cond_t Condition;
#define TEAM_CALL(name) sci_##name
#endif

static inline void lock(Mutex* mutex) { TEAM_CALL(mutex_lock)(mutex); }
static inline void unlock(Mutex* mutex) { TEAM_CALL(mutex_unlock)(mutex); }
static inline void wait_for(Condition* condition, Mutex* mutex) { TEAM_CALL(cond_wait)(condition, mutex); }
static inline void wake_one(Condition* condition) { TEAM_CALL(cond_signal)(condition); }
static inline void wake_all(Condition* condition) { TEAM_CALL(cond_broadcast)(condition); }
