/* The system module's types and error codes. */
#ifndef RUYI_HI_COMM_SYS_H
#define RUYI_HI_COMM_SYS_H

#include "hi_common.h"

#define HI_ERR_SYS_ILLEGAL_PARAM ((HI_S32)0xA0028003)
#define HI_ERR_SYS_NULL_PTR ((HI_S32)0xA0028006)
#define HI_ERR_SYS_NOT_SUPPORT ((HI_S32)0xA0028008)
#define HI_ERR_SYS_NOT_PERM ((HI_S32)0xA0028009)
#define HI_ERR_SYS_NOMEM ((HI_S32)0xA002800C)
#define HI_ERR_SYS_NOTREADY ((HI_S32)0xA0028010)
#define HI_ERR_SYS_BUSY ((HI_S32)0xA0028012)

typedef struct hiMPP_SYS_CONFIG_S { HI_U32 u32Align; } MPP_SYS_CONFIG_S;

typedef struct hiSYS_VIRMEM_INFO_S {
    HI_U64 u64PhyAddr;
    HI_BOOL bCached;
} SYS_VIRMEM_INFO_S;

#endif
