/* What the SDK's modules share. */
#ifndef RUYI_HI_COMMON_H
#define RUYI_HI_COMMON_H

#include "hi_errno.h"

typedef enum { HI_ID_CMPI, HI_ID_VB, HI_ID_SYS, HI_ID_SVP_NNIE = 0x33 } MOD_ID_E;
typedef HI_S32 SVP_NNIE_HANDLE;

#define HI_INVALID_HANDLE (-1)
#define MAX_MMZ_NAME_LEN 32

#ifdef __cplusplus
#define RUYI_API extern "C"
#else
#define RUYI_API
#endif

/* Each call is also a macro that notes its file and line, so that a report can name them.
   A program that declares the SDK's functions itself needs -DRUYI_NO_CALL_SITES. */
RUYI_API void ruyi_call_site(const char *file, int line);
#define RUYI_AT(call) (ruyi_call_site(__FILE__, __LINE__), call)

#endif
