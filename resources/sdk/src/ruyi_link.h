/* The library's link to the simulator. */
#ifndef RUYI_LINK_H
#define RUYI_LINK_H

#include "hi_common.h"

RUYI_API HI_U64 ruyi_call(const char *name, const HI_U64 *arguments, size_t count);
#define RUYI_CALL(arguments) ruyi_call(__func__, arguments, sizeof arguments / sizeof *arguments)

#endif
