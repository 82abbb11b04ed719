/* Between the hook in a rank and its agent. A thread that has crashed connects, sends one notice, and dies
 * once the agent hangs up. */
#pragma once

#include <stdint.h>

/* The name of the agent's socket, in the abstract namespace. It starts with the agent's process id. */
#define CRASH_SOCKET_VARIABLE "YRUN_AGENT"

struct CrashEvent {
    int32_t thread, signal, code;
    uint64_t address, instruction, stack_pointer;
};
