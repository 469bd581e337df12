/* Pools of video buffers. The engine can read a block by its physical address. */
#ifndef RUYI_MPI_VB_H
#define RUYI_MPI_VB_H

#include "hi_comm_vb.h"

RUYI_API HI_S32 HI_MPI_VB_SetConfig(const VB_CONFIG_S *config);
RUYI_API HI_S32 HI_MPI_VB_GetConfig(VB_CONFIG_S *config);
RUYI_API HI_S32 HI_MPI_VB_Init(void);
RUYI_API HI_S32 HI_MPI_VB_Exit(void);
RUYI_API VB_POOL HI_MPI_VB_CreatePool(VB_POOL_CONFIG_S *config);
RUYI_API HI_S32 HI_MPI_VB_DestroyPool(VB_POOL pool);
RUYI_API HI_S32 HI_MPI_VB_MmapPool(VB_POOL pool);
RUYI_API HI_S32 HI_MPI_VB_MunmapPool(VB_POOL pool);
RUYI_API VB_BLK HI_MPI_VB_GetBlock(VB_POOL pool, HI_U64 size, const HI_CHAR *zone);
RUYI_API HI_S32 HI_MPI_VB_ReleaseBlock(VB_BLK block);
RUYI_API HI_U64 HI_MPI_VB_Handle2PhysAddr(VB_BLK block);
RUYI_API VB_POOL HI_MPI_VB_Handle2PoolId(VB_BLK block);
RUYI_API VB_BLK HI_MPI_VB_PhysAddr2Handle(HI_U64 physical);
RUYI_API HI_S32 HI_MPI_VB_GetBlockVirAddr(VB_POOL pool, HI_U64 physical, void **address);

#ifndef RUYI_NO_CALL_SITES
#define HI_MPI_VB_SetConfig(...) RUYI_AT(HI_MPI_VB_SetConfig(__VA_ARGS__))
#define HI_MPI_VB_GetConfig(...) RUYI_AT(HI_MPI_VB_GetConfig(__VA_ARGS__))
#define HI_MPI_VB_Init() RUYI_AT(HI_MPI_VB_Init())
#define HI_MPI_VB_Exit() RUYI_AT(HI_MPI_VB_Exit())
#define HI_MPI_VB_CreatePool(...) RUYI_AT(HI_MPI_VB_CreatePool(__VA_ARGS__))
#define HI_MPI_VB_DestroyPool(...) RUYI_AT(HI_MPI_VB_DestroyPool(__VA_ARGS__))
#define HI_MPI_VB_MmapPool(...) RUYI_AT(HI_MPI_VB_MmapPool(__VA_ARGS__))
#define HI_MPI_VB_MunmapPool(...) RUYI_AT(HI_MPI_VB_MunmapPool(__VA_ARGS__))
#define HI_MPI_VB_GetBlock(...) RUYI_AT(HI_MPI_VB_GetBlock(__VA_ARGS__))
#define HI_MPI_VB_ReleaseBlock(...) RUYI_AT(HI_MPI_VB_ReleaseBlock(__VA_ARGS__))
#define HI_MPI_VB_Handle2PhysAddr(...) RUYI_AT(HI_MPI_VB_Handle2PhysAddr(__VA_ARGS__))
#define HI_MPI_VB_Handle2PoolId(...) RUYI_AT(HI_MPI_VB_Handle2PoolId(__VA_ARGS__))
#define HI_MPI_VB_PhysAddr2Handle(...) RUYI_AT(HI_MPI_VB_PhysAddr2Handle(__VA_ARGS__))
#define HI_MPI_VB_GetBlockVirAddr(...) RUYI_AT(HI_MPI_VB_GetBlockVirAddr(__VA_ARGS__))
#endif

#endif
