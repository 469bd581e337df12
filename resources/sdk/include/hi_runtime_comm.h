/* The types of the vendor's runtime that a plugin and its settings use. The runtime's own calls are not here. */
#ifndef RUYI_HI_RUNTIME_COMM_H
#define RUYI_HI_RUNTIME_COMM_H

#include "hi_type.h"

#define MAX_NAME_LEN 64

typedef struct {
    HI_U64 u64PhyAddr, u64VirAddr;
    HI_U32 u32Size;
} HI_RUNTIME_MEM_S, *HI_RUNTIME_MEM_PTR;

typedef struct {
    HI_CHAR acModelName[MAX_NAME_LEN + 1], acCopName[MAX_NAME_LEN + 1];
    HI_U32 u32ConstParamSize;
    HI_VOID *pConstParam;
} HI_RUNTIME_COP_ATTR_S, *HI_RUNTIME_COP_ATTR_PTR;

#endif
