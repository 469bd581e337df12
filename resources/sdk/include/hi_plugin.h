/* A CPU layer in the form that the vendor's runtime loads. */
#ifndef RUYI_HI_PLUGIN_H
#define RUYI_HI_PLUGIN_H

#include "hi_type.h"

#define MAX_OPERAND_NAME_LEN 64

#ifndef EXPORT
#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif
#endif

typedef enum { ELEM_TYPE_U8, ELEM_TYPE_U16, ELEM_TYPE_U32 } HI_NodePlugin_ElemType_E;
typedef struct { HI_S32 s32H, s32W, s32C; } HI_NodePlugin_Shape_S;

/* Planes of 20.12 values at the address u64Offset, with rows u32Stride bytes apart. */
typedef struct {
    HI_U64 u64Offset;
    HI_CHAR mName[MAX_OPERAND_NAME_LEN + 1];
    HI_NodePlugin_ElemType_E enElemType;
    HI_U32 u32Num, u32Stride;
    HI_NodePlugin_Shape_S stShape;
} HI_NodePlugin_Operand_S;

typedef struct {
    HI_VOID *pParam;
    HI_U32 u32Size;
} HI_NodePlugin_NodeParam_S;

#ifdef __cplusplus
extern "C" {
#endif
/* HI_NodePlugin_getNodeType has a second argument, the buffer's length, in some versions of the SDK.
   Ruyi calls either, so C is given no prototype. */
#ifdef __cplusplus
EXPORT HI_S32 HI_NodePlugin_getNodeType(HI_CHAR type[]);
#elif __STDC_VERSION__ <= 201710L
EXPORT HI_S32 HI_NodePlugin_getNodeType();
#endif
EXPORT HI_S32 HI_NodePlugin_Compute(const HI_NodePlugin_Operand_S *inputs, HI_U32 input_count,
    HI_NodePlugin_Operand_S *outputs, HI_U32 output_count, HI_NodePlugin_NodeParam_S *settings,
    HI_NodePlugin_NodeParam_S *weights);

/* Optional, and Ruyi's own: fill in what your application passes as the layer's pConstParam. It is called once for each
   layer, and the memory must stay. */
EXPORT HI_S32 ruyi_node_parameters(const HI_CHAR *layer, HI_NodePlugin_NodeParam_S *settings,
    HI_NodePlugin_NodeParam_S *weights);
#ifdef __cplusplus
}
#endif

#endif
