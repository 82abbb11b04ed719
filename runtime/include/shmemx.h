/* The header that OpenSHMEM reserves for a vendor's extensions. Yasmin's are those of yasmin.h. */
#include "shmem.h"
