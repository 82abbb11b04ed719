/* ycc links this before a program's own objects, so that their variables start on a fresh page even if the
 * first of them did not pass through m4. */
#include "../../include/yasmin_parmacs.h"
