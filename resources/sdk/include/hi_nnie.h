/* A loaded model, the controls of a forward call, and the engine's error codes. */
#ifndef RUYI_HI_NNIE_H
#define RUYI_HI_NNIE_H

#include "hi_comm_svp.h"
#include "hi_common.h"

#define HI_ERR_SVP_NNIE_INVALID_DEVID ((HI_S32)0xA0338001)
#define HI_ERR_SVP_NNIE_INVALID_CHNID ((HI_S32)0xA0338002)
#define HI_ERR_SVP_NNIE_ILLEGAL_PARAM ((HI_S32)0xA0338003)
#define HI_ERR_SVP_NNIE_EXIST ((HI_S32)0xA0338004)
#define HI_ERR_SVP_NNIE_UNEXIST ((HI_S32)0xA0338005)
#define HI_ERR_SVP_NNIE_NULL_PTR ((HI_S32)0xA0338006)
#define HI_ERR_SVP_NNIE_NOT_CONFIG ((HI_S32)0xA0338007)
#define HI_ERR_SVP_NNIE_NOT_SUPPORT ((HI_S32)0xA0338008)
#define HI_ERR_SVP_NNIE_NOT_PERM ((HI_S32)0xA0338009)
#define HI_ERR_SVP_NNIE_NOMEM ((HI_S32)0xA033800C)
#define HI_ERR_SVP_NNIE_NOBUF ((HI_S32)0xA033800D)
#define HI_ERR_SVP_NNIE_BUF_EMPTY ((HI_S32)0xA033800E)
#define HI_ERR_SVP_NNIE_BUF_FULL ((HI_S32)0xA033800F)
#define HI_ERR_SVP_NNIE_NOTREADY ((HI_S32)0xA0338010)
#define HI_ERR_SVP_NNIE_BADADDR ((HI_S32)0xA0338011)
#define HI_ERR_SVP_NNIE_BUSY ((HI_S32)0xA0338012)
#define HI_ERR_SVP_NNIE_SYS_TIMEOUT ((HI_S32)0xA0338040)
#define HI_ERR_SVP_NNIE_QUERY_TIMEOUT ((HI_S32)0xA0338041)
#define HI_ERR_SVP_NNIE_CFG_ERR ((HI_S32)0xA0338042)
#define HI_ERR_SVP_NNIE_OPEN_FILE ((HI_S32)0xA0338043)
#define HI_ERR_SVP_NNIE_READ_FILE ((HI_S32)0xA0338044)
#define HI_ERR_SVP_NNIE_WRITE_FILE ((HI_S32)0xA0338045)
#define HI_ERR_SVP_NNIE_NOT_SURPPORT HI_ERR_SVP_NNIE_NOT_SUPPORT /* as most releases of the SDK spell it */

#define SVP_NNIE_MAX_NET_SEG_NUM 8
#define SVP_NNIE_MAX_INPUT_NUM 16
#define SVP_NNIE_MAX_OUTPUT_NUM 16
#define SVP_NNIE_MAX_ROI_LAYER_NUM_OF_SEG 2
#define SVP_NNIE_MAX_ROI_LAYER_NUM 4
#define SVP_NNIE_NODE_NAME_LEN 32

typedef enum hiSVP_NNIE_ID_E { SVP_NNIE_ID_0, SVP_NNIE_ID_1, SVP_NNIE_ID_BUTT } SVP_NNIE_ID_E;

typedef enum hiSVP_NNIE_RUN_MODE_E {
    SVP_NNIE_RUN_MODE_CHIP, SVP_NNIE_RUN_MODE_FUNC_SIM, SVP_NNIE_RUN_MODE_BUTT
} SVP_NNIE_RUN_MODE_E;

typedef enum hiSVP_NNIE_NET_TYPE_E {
    SVP_NNIE_NET_TYPE_CNN, SVP_NNIE_NET_TYPE_ROI, SVP_NNIE_NET_TYPE_RECURRENT, SVP_NNIE_NET_TYPE_BUTT
} SVP_NNIE_NET_TYPE_E;

typedef enum hiSVP_NNIE_ROIPOOL_TYPE_E {
    SVP_NNIE_ROIPOOL_TYPE_NORMAL, SVP_NNIE_ROIPOOL_TYPE_PS, SVP_NNIE_ROIPOOL_TYPE_BUTT
} SVP_NNIE_ROIPOOL_TYPE_E;

/* One frame of a blob that a segment reads or writes. A sequence has u32Dim. */
typedef struct hiSVP_NNIE_NODE_S {
    SVP_BLOB_TYPE_E enType;
    union {
        struct { HI_U32 u32Width, u32Height, u32Chn; } stWhc;
        HI_U32 u32Dim;
    } unShape;
    HI_U32 u32NodeId;
    HI_CHAR szName[SVP_NNIE_NODE_NAME_LEN];
} SVP_NNIE_NODE_S;

typedef struct hiSVP_NNIE_ROIPOOL_INFO_S {
    HI_U32 u32SrcHeight, u32SrcWidth, u32SrcMapNum, u32DstHeight, u32DstWidth, u32DstMapNum;
    /* These six describe the engine's own RAM, and are zero in the simulator. */
    HI_U32 u32DinWidthRamOffset, u32DinHeightRamOffset, u32TotalDinWidthRamOffset, u32TotalDinHeightRamOffset;
    HI_U32 u32BlockMaxHeight, u32BlockNum;
    HI_U32 u32BboxMaxNum, u32SpatialScale;
    HI_BOOL bNormPPMode, bTotalPPMode, bHighPrec;
    SVP_NNIE_ROIPOOL_TYPE_E enRoiPoolType;
    HI_CHAR szName[SVP_NNIE_NODE_NAME_LEN]; /* of the blob of boxes */
} SVP_NNIE_ROIPOOL_INFO_S;

/* A run of layers on the engine. The program computes whatever lies between two of them. */
typedef struct hiSVP_NNIE_SEG_S {
    SVP_NNIE_NET_TYPE_E enNetType;
    HI_U16 u16SrcNum, u16DstNum, u16RoiPoolNum, u16MaxStep;
    HI_U32 u32InstOffset, u32InstLen; /* the simulator has no instructions, and keeps a model's number here */
    SVP_NNIE_NODE_S astSrcNode[SVP_NNIE_MAX_INPUT_NUM], astDstNode[SVP_NNIE_MAX_OUTPUT_NUM];
    HI_U32 au32RoiIdx[SVP_NNIE_MAX_ROI_LAYER_NUM_OF_SEG];
} SVP_NNIE_SEG_S;

typedef struct hiSVP_NNIE_MODEL_S {
    SVP_NNIE_RUN_MODE_E enRunMode;
    HI_U32 u32TmpBufSize, u32NetSegNum;
    SVP_NNIE_SEG_S astSeg[SVP_NNIE_MAX_NET_SEG_NUM];
    SVP_NNIE_ROIPOOL_INFO_S astRoiInfo[SVP_NNIE_MAX_ROI_LAYER_NUM];
    SVP_MEM_INFO_S stBase; /* the model's bytes, which must stay as they are until it is unloaded */
} SVP_NNIE_MODEL_S;

typedef struct hiSVP_NNIE_FORWARD_CTRL_S {
    HI_U32 u32SrcNum, u32DstNum, u32NetSegId;
    SVP_NNIE_ID_E enNnieId;
    SVP_MEM_INFO_S stTmpBuf, stTskBuf;
} SVP_NNIE_FORWARD_CTRL_S;

typedef struct hiSVP_NNIE_FORWARD_WITHBBOX_CTRL_S {
    HI_U32 u32SrcNum, u32DstNum, u32ProposalNum, u32NetSegId; /* u32ProposalNum counts blobs of boxes */
    SVP_NNIE_ID_E enNnieId;
    SVP_MEM_INFO_S stTmpBuf, stTskBuf;
} SVP_NNIE_FORWARD_WITHBBOX_CTRL_S;

#endif
