/* The engine's calls. LoadModel takes the bytes of a .rwk, where the board takes those of a .wk. */
#ifndef RUYI_MPI_NNIE_H
#define RUYI_MPI_NNIE_H

#include "hi_nnie.h"

RUYI_API HI_S32 HI_MPI_SVP_NNIE_LoadModel(const SVP_SRC_MEM_INFO_S *package, SVP_NNIE_MODEL_S *model);
RUYI_API HI_S32 HI_MPI_SVP_NNIE_UnloadModel(SVP_NNIE_MODEL_S *model);
RUYI_API HI_S32 HI_MPI_SVP_NNIE_GetTskBufSize(HI_U32 frames, HI_U32 boxes, const SVP_NNIE_MODEL_S *model,
    HI_U32 sizes[], HI_U32 segments);
RUYI_API HI_S32 HI_MPI_SVP_NNIE_AddTskBuf(const SVP_MEM_INFO_S *buffer);
RUYI_API HI_S32 HI_MPI_SVP_NNIE_RemoveTskBuf(const SVP_MEM_INFO_S *buffer);
RUYI_API HI_S32 HI_MPI_SVP_NNIE_Forward(SVP_NNIE_HANDLE *handle, const SVP_SRC_BLOB_S inputs[],
    const SVP_NNIE_MODEL_S *model, const SVP_DST_BLOB_S outputs[], const SVP_NNIE_FORWARD_CTRL_S *control,
    HI_BOOL instant);
RUYI_API HI_S32 HI_MPI_SVP_NNIE_ForwardWithBbox(SVP_NNIE_HANDLE *handle, const SVP_SRC_BLOB_S inputs[],
    const SVP_SRC_BLOB_S boxes[], const SVP_NNIE_MODEL_S *model, const SVP_DST_BLOB_S outputs[],
    const SVP_NNIE_FORWARD_WITHBBOX_CTRL_S *control, HI_BOOL instant);
RUYI_API HI_S32 HI_MPI_SVP_NNIE_Query(SVP_NNIE_ID_E core, SVP_NNIE_HANDLE handle, HI_BOOL *finished, HI_BOOL wait);
RUYI_API HI_S32 HI_MPI_SVP_NNIE_Query_Timeout(SVP_NNIE_ID_E core, SVP_NNIE_HANDLE handle, HI_S32 milliseconds,
    HI_BOOL *finished);

#ifndef RUYI_NO_CALL_SITES
#define HI_MPI_SVP_NNIE_LoadModel(...) RUYI_AT(HI_MPI_SVP_NNIE_LoadModel(__VA_ARGS__))
#define HI_MPI_SVP_NNIE_UnloadModel(...) RUYI_AT(HI_MPI_SVP_NNIE_UnloadModel(__VA_ARGS__))
#define HI_MPI_SVP_NNIE_GetTskBufSize(...) RUYI_AT(HI_MPI_SVP_NNIE_GetTskBufSize(__VA_ARGS__))
#define HI_MPI_SVP_NNIE_AddTskBuf(...) RUYI_AT(HI_MPI_SVP_NNIE_AddTskBuf(__VA_ARGS__))
#define HI_MPI_SVP_NNIE_RemoveTskBuf(...) RUYI_AT(HI_MPI_SVP_NNIE_RemoveTskBuf(__VA_ARGS__))
#define HI_MPI_SVP_NNIE_Forward(...) RUYI_AT(HI_MPI_SVP_NNIE_Forward(__VA_ARGS__))
#define HI_MPI_SVP_NNIE_ForwardWithBbox(...) RUYI_AT(HI_MPI_SVP_NNIE_ForwardWithBbox(__VA_ARGS__))
#define HI_MPI_SVP_NNIE_Query(...) RUYI_AT(HI_MPI_SVP_NNIE_Query(__VA_ARGS__))
#define HI_MPI_SVP_NNIE_Query_Timeout(...) RUYI_AT(HI_MPI_SVP_NNIE_Query_Timeout(__VA_ARGS__))
#endif

#endif
