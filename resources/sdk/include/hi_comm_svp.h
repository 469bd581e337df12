/* Blobs and blocks of memory. */
#ifndef RUYI_HI_COMM_SVP_H
#define RUYI_HI_COMM_SVP_H

#include "hi_errno.h"

/* The three S32 types hold 20.12 fixed point: the real value times 4096. */
typedef enum hiSVP_BLOB_TYPE_E {
    SVP_BLOB_TYPE_S32,      /* planes of rows */
    SVP_BLOB_TYPE_U8,       /* planes of B, G and R bytes, or one grey plane */
    SVP_BLOB_TYPE_YVU420SP, /* rows of Y, then half as many rows of V, U pairs */
    SVP_BLOB_TYPE_YVU422SP, /* rows of Y, then as many rows of V, U pairs */
    SVP_BLOB_TYPE_VEC_S32,  /* one row for each frame */
    SVP_BLOB_TYPE_SEQ_S32,  /* one row for each step of each sequence */
    SVP_BLOB_TYPE_BUTT
} SVP_BLOB_TYPE_E;

typedef struct hiSVP_BLOB_S {
    SVP_BLOB_TYPE_E enType;
    HI_U32 u32Stride; /* from one row to the next, in bytes: a multiple of 16 */
    HI_U64 u64VirAddr, u64PhyAddr; /* the engine uses only the physical one */
    HI_U32 u32Num; /* frames or sequences */
    union {
        struct { HI_U32 u32Width, u32Height, u32Chn; } stWhc;
        struct {
            HI_U32 u32Dim;
            HI_U64 u64VirAddrStep; /* of one HI_U32 for each sequence: its steps */
        } stSeq;
    } unShape;
} SVP_BLOB_S, SVP_SRC_BLOB_S, SVP_DST_BLOB_S;

typedef struct hiSVP_MEM_INFO_S {
    HI_U64 u64PhyAddr, u64VirAddr;
    HI_U32 u32Size;
} SVP_MEM_INFO_S, SVP_SRC_MEM_INFO_S, SVP_DST_MEM_INFO_S;

/* No NNIE call takes an image, but programs keep their frames in them. */
typedef enum hiSVP_IMAGE_TYPE_E {
    SVP_IMAGE_TYPE_U8C1, SVP_IMAGE_TYPE_S8C1, SVP_IMAGE_TYPE_YUV420SP, SVP_IMAGE_TYPE_YUV422SP,
    SVP_IMAGE_TYPE_YUV420P, SVP_IMAGE_TYPE_YUV422P, SVP_IMAGE_TYPE_S8C2_PACKAGE, SVP_IMAGE_TYPE_S8C2_PLANAR,
    SVP_IMAGE_TYPE_S16C1, SVP_IMAGE_TYPE_U16C1, SVP_IMAGE_TYPE_U8C3_PACKAGE, SVP_IMAGE_TYPE_U8C3_PLANAR,
    SVP_IMAGE_TYPE_S32C1, SVP_IMAGE_TYPE_U32C1, SVP_IMAGE_TYPE_S64C1, SVP_IMAGE_TYPE_U64C1, SVP_IMAGE_TYPE_BUTT
} SVP_IMAGE_TYPE_E;

typedef struct hiSVP_IMAGE_S {
    HI_U64 au64PhyAddr[3], au64VirAddr[3];
    HI_U32 au32Stride[3], u32Width, u32Height;
    SVP_IMAGE_TYPE_E enType;
} SVP_IMAGE_S, SVP_SRC_IMAGE_S, SVP_DST_IMAGE_S;

#endif
