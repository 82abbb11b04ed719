/* How a rank of yrun's finds its agent. It inherits a socket; behind a wrapper that closes it, a client
 * connects to PMI_PORT instead and says which rank it is by PMI_ID. */
#pragma once

/* Above the descriptors that scripts redirect, and above 15 to 19, which csh and tcsh take for themselves. */
#define RANK_SOCKET_FD 20

/* The socket has a name in the abstract namespace: this, and then "PORT-ID-RANDOM". So it tells a program
 * whose environment was cleared that it is a rank, and which. */
#define RANK_SOCKET_PREFIX "yasmin-rank-"

/* What PMI_PORT starts with. */
#define RANK_PORT_PREFIX "127.0.0.1:"
