/* Each of the SDK's calls hands its arguments to the simulator, which reads and writes this program's memory. */
#ifndef RUYI_NO_CALL_SITES
#define RUYI_NO_CALL_SITES
#endif
#include "mpi_nnie.h"
#include "mpi_sys.h"
#include "mpi_vb.h"
#include "ruyi_link.h"

HI_S32 HI_MPI_SVP_NNIE_LoadModel(const SVP_SRC_MEM_INFO_S *package, SVP_NNIE_MODEL_S *model) {
    const HI_U64 arguments[] = {(uintptr_t)package, (uintptr_t)model};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SVP_NNIE_UnloadModel(SVP_NNIE_MODEL_S *model) {
    const HI_U64 arguments[] = {(uintptr_t)model};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SVP_NNIE_GetTskBufSize(HI_U32 frames, HI_U32 boxes, const SVP_NNIE_MODEL_S *model, HI_U32 sizes[],
        HI_U32 segments) {
    const HI_U64 arguments[] = {frames, boxes, (uintptr_t)model, (uintptr_t)sizes, segments};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SVP_NNIE_AddTskBuf(const SVP_MEM_INFO_S *buffer) {
    const HI_U64 arguments[] = {(uintptr_t)buffer};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SVP_NNIE_RemoveTskBuf(const SVP_MEM_INFO_S *buffer) {
    const HI_U64 arguments[] = {(uintptr_t)buffer};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SVP_NNIE_Forward(SVP_NNIE_HANDLE *handle, const SVP_SRC_BLOB_S inputs[], const SVP_NNIE_MODEL_S *model,
        const SVP_DST_BLOB_S outputs[], const SVP_NNIE_FORWARD_CTRL_S *control, HI_BOOL instant) {
    const HI_U64 arguments[] = {(uintptr_t)handle, (uintptr_t)inputs, (uintptr_t)model, (uintptr_t)outputs,
        (uintptr_t)control, (HI_U64)instant};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SVP_NNIE_ForwardWithBbox(SVP_NNIE_HANDLE *handle, const SVP_SRC_BLOB_S inputs[],
        const SVP_SRC_BLOB_S boxes[], const SVP_NNIE_MODEL_S *model, const SVP_DST_BLOB_S outputs[],
        const SVP_NNIE_FORWARD_WITHBBOX_CTRL_S *control, HI_BOOL instant) {
    const HI_U64 arguments[] = {(uintptr_t)handle, (uintptr_t)inputs, (uintptr_t)boxes, (uintptr_t)model,
        (uintptr_t)outputs, (uintptr_t)control, (HI_U64)instant};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SVP_NNIE_Query(SVP_NNIE_ID_E core, SVP_NNIE_HANDLE handle, HI_BOOL *finished, HI_BOOL wait) {
    const HI_U64 arguments[] = {(HI_U64)core, (HI_U64)handle, (uintptr_t)finished, (HI_U64)wait};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SVP_NNIE_Query_Timeout(SVP_NNIE_ID_E core, SVP_NNIE_HANDLE handle, HI_S32 milliseconds,
        HI_BOOL *finished) {
    const HI_U64 arguments[] = {(HI_U64)core, (HI_U64)handle, (HI_U64)milliseconds, (uintptr_t)finished};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SYS_Init(void) { return (HI_S32)ruyi_call(__func__, NULL, 0); }

HI_S32 HI_MPI_SYS_Exit(void) { return (HI_S32)ruyi_call(__func__, NULL, 0); }

HI_S32 HI_MPI_SYS_SetConfig(const MPP_SYS_CONFIG_S *config) {
    const HI_U64 arguments[] = {(uintptr_t)config};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SYS_GetConfig(MPP_SYS_CONFIG_S *config) {
    const HI_U64 arguments[] = {(uintptr_t)config};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SYS_MmzAlloc(HI_U64 *physical, void **address, const HI_CHAR *name, const HI_CHAR *zone, HI_U32 size) {
    const HI_U64 arguments[] = {(uintptr_t)physical, (uintptr_t)address, (uintptr_t)name, (uintptr_t)zone, size};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SYS_MmzAlloc_Cached(HI_U64 *physical, void **address, const HI_CHAR *name, const HI_CHAR *zone,
        HI_U32 size) {
    const HI_U64 arguments[] = {(uintptr_t)physical, (uintptr_t)address, (uintptr_t)name, (uintptr_t)zone, size};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SYS_MmzFree(HI_U64 physical, void *address) {
    const HI_U64 arguments[] = {physical, (uintptr_t)address};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SYS_MmzFlushCache(HI_U64 physical, void *address, HI_U32 size) {
    const HI_U64 arguments[] = {physical, (uintptr_t)address, size};
    return (HI_S32)RUYI_CALL(arguments);
}

void *HI_MPI_SYS_Mmap(HI_U64 physical, HI_U32 size) {
    const HI_U64 arguments[] = {physical, size};
    return (void *)(uintptr_t)RUYI_CALL(arguments);
}

void *HI_MPI_SYS_MmapCache(HI_U64 physical, HI_U32 size) {
    const HI_U64 arguments[] = {physical, size};
    return (void *)(uintptr_t)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SYS_Munmap(void *address, HI_U32 size) {
    const HI_U64 arguments[] = {(uintptr_t)address, size};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SYS_MflushCache(HI_U64 physical, void *address, HI_U32 size) {
    const HI_U64 arguments[] = {physical, (uintptr_t)address, size};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_SYS_GetVirMemInfo(const void *address, SYS_VIRMEM_INFO_S *info) {
    const HI_U64 arguments[] = {(uintptr_t)address, (uintptr_t)info};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_VB_SetConfig(const VB_CONFIG_S *config) {
    const HI_U64 arguments[] = {(uintptr_t)config};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_VB_GetConfig(VB_CONFIG_S *config) {
    const HI_U64 arguments[] = {(uintptr_t)config};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_VB_Init(void) { return (HI_S32)ruyi_call(__func__, NULL, 0); }

HI_S32 HI_MPI_VB_Exit(void) { return (HI_S32)ruyi_call(__func__, NULL, 0); }

VB_POOL HI_MPI_VB_CreatePool(VB_POOL_CONFIG_S *config) {
    const HI_U64 arguments[] = {(uintptr_t)config};
    return (VB_POOL)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_VB_DestroyPool(VB_POOL pool) {
    const HI_U64 arguments[] = {(HI_U64)pool};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_VB_MmapPool(VB_POOL pool) {
    const HI_U64 arguments[] = {(HI_U64)pool};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_VB_MunmapPool(VB_POOL pool) {
    const HI_U64 arguments[] = {(HI_U64)pool};
    return (HI_S32)RUYI_CALL(arguments);
}

VB_BLK HI_MPI_VB_GetBlock(VB_POOL pool, HI_U64 size, const HI_CHAR *zone) {
    const HI_U64 arguments[] = {(HI_U64)pool, size, (uintptr_t)zone};
    return (VB_BLK)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_VB_ReleaseBlock(VB_BLK block) {
    const HI_U64 arguments[] = {(HI_U64)block};
    return (HI_S32)RUYI_CALL(arguments);
}

HI_U64 HI_MPI_VB_Handle2PhysAddr(VB_BLK block) {
    const HI_U64 arguments[] = {(HI_U64)block};
    return RUYI_CALL(arguments);
}

VB_POOL HI_MPI_VB_Handle2PoolId(VB_BLK block) {
    const HI_U64 arguments[] = {(HI_U64)block};
    return (VB_POOL)RUYI_CALL(arguments);
}

VB_BLK HI_MPI_VB_PhysAddr2Handle(HI_U64 physical) {
    const HI_U64 arguments[] = {physical};
    return (VB_BLK)RUYI_CALL(arguments);
}

HI_S32 HI_MPI_VB_GetBlockVirAddr(VB_POOL pool, HI_U64 physical, void **address) {
    const HI_U64 arguments[] = {(HI_U64)pool, physical, (uintptr_t)address};
    return (HI_S32)RUYI_CALL(arguments);
}
