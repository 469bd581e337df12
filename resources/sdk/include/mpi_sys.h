/* Starting the system, and MMZ: the memory that the engine can reach. */
#ifndef RUYI_MPI_SYS_H
#define RUYI_MPI_SYS_H

#include "hi_comm_sys.h"

RUYI_API HI_S32 HI_MPI_SYS_Init(void);
RUYI_API HI_S32 HI_MPI_SYS_Exit(void);
RUYI_API HI_S32 HI_MPI_SYS_SetConfig(const MPP_SYS_CONFIG_S *config);
RUYI_API HI_S32 HI_MPI_SYS_GetConfig(MPP_SYS_CONFIG_S *config);
RUYI_API HI_S32 HI_MPI_SYS_MmzAlloc(HI_U64 *physical, void **address, const HI_CHAR *name, const HI_CHAR *zone,
    HI_U32 size);
RUYI_API HI_S32 HI_MPI_SYS_MmzAlloc_Cached(HI_U64 *physical, void **address, const HI_CHAR *name, const HI_CHAR *zone,
    HI_U32 size);
RUYI_API HI_S32 HI_MPI_SYS_MmzFree(HI_U64 physical, void *address);
RUYI_API HI_S32 HI_MPI_SYS_MmzFlushCache(HI_U64 physical, void *address, HI_U32 size);
RUYI_API void *HI_MPI_SYS_Mmap(HI_U64 physical, HI_U32 size);
RUYI_API void *HI_MPI_SYS_MmapCache(HI_U64 physical, HI_U32 size);
RUYI_API HI_S32 HI_MPI_SYS_Munmap(void *address, HI_U32 size);
RUYI_API HI_S32 HI_MPI_SYS_MflushCache(HI_U64 physical, void *address, HI_U32 size);
RUYI_API HI_S32 HI_MPI_SYS_GetVirMemInfo(const void *address, SYS_VIRMEM_INFO_S *info);

#ifndef RUYI_NO_CALL_SITES
#define HI_MPI_SYS_Init() RUYI_AT(HI_MPI_SYS_Init())
#define HI_MPI_SYS_Exit() RUYI_AT(HI_MPI_SYS_Exit())
#define HI_MPI_SYS_SetConfig(...) RUYI_AT(HI_MPI_SYS_SetConfig(__VA_ARGS__))
#define HI_MPI_SYS_GetConfig(...) RUYI_AT(HI_MPI_SYS_GetConfig(__VA_ARGS__))
#define HI_MPI_SYS_MmzAlloc(...) RUYI_AT(HI_MPI_SYS_MmzAlloc(__VA_ARGS__))
#define HI_MPI_SYS_MmzAlloc_Cached(...) RUYI_AT(HI_MPI_SYS_MmzAlloc_Cached(__VA_ARGS__))
#define HI_MPI_SYS_MmzFree(...) RUYI_AT(HI_MPI_SYS_MmzFree(__VA_ARGS__))
#define HI_MPI_SYS_MmzFlushCache(...) RUYI_AT(HI_MPI_SYS_MmzFlushCache(__VA_ARGS__))
#define HI_MPI_SYS_Mmap(...) RUYI_AT(HI_MPI_SYS_Mmap(__VA_ARGS__))
#define HI_MPI_SYS_MmapCache(...) RUYI_AT(HI_MPI_SYS_MmapCache(__VA_ARGS__))
#define HI_MPI_SYS_Munmap(...) RUYI_AT(HI_MPI_SYS_Munmap(__VA_ARGS__))
#define HI_MPI_SYS_MflushCache(...) RUYI_AT(HI_MPI_SYS_MflushCache(__VA_ARGS__))
#define HI_MPI_SYS_GetVirMemInfo(...) RUYI_AT(HI_MPI_SYS_GetVirMemInfo(__VA_ARGS__))
#endif

#endif
