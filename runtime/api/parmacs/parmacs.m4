divert(-1)
# The PARMACS macros on Yasmin:
#
#     m4 parmacs.m4 program.c.in >program.c && ycc -O2 -o program program.c
#
# Statements and declarations bring their own semicolon, as SPLASH's sources expect.

# C programs use these names.
undefine(`len', `index', `format', `eval', `shift', `incr', `decr', `substr', `regexp', `translit')

# ---- The environment ----

define(`EXTERN_ENV', `
#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#if defined __STDC_VERSION__ && __STDC_VERSION__ >= 201112L
#include <stdatomic.h>
#endif
#ifndef PAGE_SIZE
#define PAGE_SIZE 4096
#endif
')
define(`MAIN_ENV', `EXTERN_ENV
#include <yasmin_parmacs_main.h>
')
define(`ENV', `EXTERN_ENV')
define(`MAIN_INITENV', `{;}')
define(`MAIN_END', `{ exit(0); }')
define(`CLOCK', `{ ($1) = sci_parmacs_clock(); }')

# ---- Workers ----

define(`CREATE', `ifelse(`$2', `',
    `{ sci_parmacs_create_one((void (*)(void))($1)); }',
    `{ sci_parmacs_create((void (*)(void))($1), ($2)); }')')
define(`WAIT_FOR_END', `{ sci_parmacs_wait_for_end(); }')
define(`GET_PID', `{ ($1) = sci_parmacs_self(); }')

# ---- Memory ----

define(`G_MALLOC_F', `sci_parmacs_allocate(($1), -1)')
define(`G_MALLOC', `G_MALLOC_F(`$1');')
define(`NU_MALLOC_F', `sci_parmacs_allocate(($1), ifelse(`$2', `', `-1', `($2)'))')
define(`NU_MALLOC', `NU_MALLOC_F(`$1', `$2');')
define(`G_FREE', `sci_parmacs_free($1);')
define(`NU_FREE', `G_FREE(`$1')')

define(`RELEASE_FENCE', `{ sci_parmacs_fence(); }')
define(`FULL_FENCE', `{ sci_parmacs_fence(); }')
define(`ACQUIRE_FENCE', `{ __atomic_thread_fence(__ATOMIC_ACQUIRE); }')

# ---- Synchronisation ----

define(`SCI_CLEAR', `{ sci_parmacs_init(&($1), sizeof($1)); }')

define(`LOCKDEC', `sci_parmacs_word_t $1;')
define(`LOCKINIT', `SCI_CLEAR(`$1')')
define(`LOCK', `{ sci_parmacs_lock(&($1)); }')
define(`UNLOCK', `{ sci_parmacs_unlock(&($1)); }')

define(`NLOCKDEC', defn(`LOCKDEC'))
define(`NLOCKINIT', defn(`LOCKINIT'))
define(`NLOCK', defn(`LOCK'))
define(`NUNLOCK', defn(`UNLOCK'))

define(`ALOCKDEC', `sci_parmacs_word_t ($1)[$2];')
define(`ALOCKINIT', `{ sci_parmacs_init(($1), ($2) * sizeof(sci_parmacs_word_t)); }')
define(`AGETL', `(($1)[$2])')
define(`ALOCK', `LOCK(`($1)[$2]')')
define(`AULOCK', `UNLOCK(`($1)[$2]')')

define(`CONDVARDEC', `sci_parmacs_word_t $1;')
define(`CONDVARINIT', `SCI_CLEAR(`$1')')
define(`CONDVARWAIT', `{ sci_parmacs_wait(&($1), &($2)); }')
define(`CONDVARSIGNAL', `{ sci_parmacs_signal(&($1), 0); }')
define(`CONDVARBCAST', `{ sci_parmacs_signal(&($1), 1); }')

define(`BARDEC', `sci_parmacs_object_t $1;')
define(`BARINIT', `SCI_CLEAR(`$1')')
define(`BARRIER', `{ sci_parmacs_barrier(&($1), ($2)); }')

define(`PAUSEDEC', `sci_parmacs_object_t $1;')
define(`PAUSEINIT', `SCI_CLEAR(`$1')')
define(`SETPAUSE', `{ sci_parmacs_set_pause(&($1)); }')
define(`WAITPAUSE', `{ sci_parmacs_wait_pause(&($1)); }')
define(`CLEARPAUSE', `{ sci_parmacs_clear_pause(&($1)); }')

define(`GSDEC', `sci_parmacs_object_t $1;')
define(`GSINIT', `SCI_CLEAR(`$1')')
define(`GETSUB', `{ ($2) = sci_parmacs_next_subscript(&($1), ($3), ($4)); }')
define(`NU_GSDEC', defn(`GSDEC'))
define(`NU_GSINIT', defn(`GSINIT'))
define(`NU_GETSUB', defn(`GETSUB'))

# ---- Hints to simulators and schedulers, which mean nothing here ----

define(`SCI_IGNORE', `define(`$1', `$2')')
SCI_IGNORE(`NEWPROC')
SCI_IGNORE(`SPLASH3_ROI_BEGIN')
SCI_IGNORE(`SPLASH3_ROI_END')
SCI_IGNORE(`BARINCLUDE', `{;}')
SCI_IGNORE(`BAREXCLUDE', `{;}')
SCI_IGNORE(`SET_HOME', `{;}')
SCI_IGNORE(`ST_LOG', `{;}')
SCI_IGNORE(`AUG_ON')
SCI_IGNORE(`AUG_OFF')
SCI_IGNORE(`TRACE_ON')
SCI_IGNORE(`TRACE_OFF')
SCI_IGNORE(`REF_TRACE_ON')
SCI_IGNORE(`REF_TRACE_OFF')
SCI_IGNORE(`DYN_TRACE_ON', `;')
SCI_IGNORE(`DYN_TRACE_OFF', `;')
SCI_IGNORE(`DYN_REF_TRACE_ON', `;')
SCI_IGNORE(`DYN_REF_TRACE_OFF', `;')
SCI_IGNORE(`DYN_SIM_ON', `;')
SCI_IGNORE(`DYN_SIM_OFF', `;')
SCI_IGNORE(`DYN_SCHED_ON', `;')
SCI_IGNORE(`DYN_SCHED_OFF', `;')

divert(0)dnl
#include <yasmin_parmacs.h>
