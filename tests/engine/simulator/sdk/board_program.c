/* Uses and misuses the library. A comment with "says:" holds part of the one report that its line must give. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi_nnie.h"
#include "mpi_sys.h"
#include "mpi_vb.h"

#define OK(call) assert((call) == HI_SUCCESS)
#define AT(thing) ((HI_U8 *)(HI_UL)(thing).u64VirAddr)
#define NNIE(call) HI_MPI_SVP_NNIE_##call

static SVP_NNIE_MODEL_S model;
static SVP_NNIE_FORWARD_CTRL_S control;
static SVP_NNIE_HANDLE handle;
static HI_BOOL finished;

static SVP_MEM_INFO_S allocate(HI_U32 size) {
    SVP_MEM_INFO_S memory = {0, 0, size};
    OK(HI_MPI_SYS_MmzAlloc_Cached(&memory.u64PhyAddr, (void **)&memory.u64VirAddr, NULL, NULL, size));
    return memory;
}

static HI_U32 size_of(SVP_BLOB_S blob) {
    return blob.u32Num * blob.u32Stride * blob.unShape.stWhc.u32Height * blob.unShape.stWhc.u32Chn;
}

static SVP_BLOB_S blob_for(SVP_NNIE_NODE_S node, HI_U32 count) {
    HI_U32 row = node.unShape.stWhc.u32Width * (node.enType == SVP_BLOB_TYPE_U8 ? 1 : 4);
    SVP_BLOB_S blob = {node.enType, (row + 31) / 32 * 32, 0, 0, count, {{0, 0, 0}}};
    SVP_MEM_INFO_S memory;
    memcpy(&blob.unShape, &node.unShape, sizeof node.unShape);
    memory = allocate(size_of(blob));
    blob.u64PhyAddr = memory.u64PhyAddr;
    blob.u64VirAddr = memory.u64VirAddr;
    return blob;
}

static void flush(SVP_BLOB_S blob) { OK(HI_MPI_SYS_MmzFlushCache(blob.u64PhyAddr, AT(blob), size_of(blob))); }
static void finish(void) { OK(NNIE(Query)(SVP_NNIE_ID_0, handle, &finished, HI_TRUE)); assert(finished); }

static void save(const char *name, SVP_BLOB_S blob) {
    FILE *file = fopen(name, "wb");
    fwrite(AT(blob), size_of(blob), 1, file);
    fclose(file);
}

static void load(const char *name) {
    SVP_MEM_INFO_S package = allocate(1 << 20);
    FILE *file = fopen(name, "rb");
    package.u32Size = (HI_U32)fread(AT(package), 1, package.u32Size, file);
    fclose(file);
    OK(HI_MPI_SYS_MmzFlushCache(0, AT(package), 0));
    OK(NNIE(LoadModel)(&package, &model));
    control.u32SrcNum = control.u32DstNum = 1;
    control.stTmpBuf = allocate(model.u32TmpBufSize);
    control.stTskBuf = allocate(4096);
}

static void fill(SVP_BLOB_S blob, HI_U32 pitch) {
    HI_U32 width = blob.unShape.stWhc.u32Width, index;
    memset(AT(blob), 0, size_of(blob));
    for (index = 0; index < size_of(blob) / blob.u32Stride * width; ++index)
        AT(blob)[index / width * pitch + index % width] = (HI_U8)(index * 7 % 251);
}

static void two_segments(void) {
    SVP_BLOB_S in, out, wrong, tail, end;
    SVP_NNIE_FORWARD_CTRL_S other;
    SVP_MEM_INFO_S junk = allocate(64);
    SVP_NNIE_MODEL_S unloaded;
    HI_U32 sizes[2], index;
    assert(NNIE(LoadModel)(&junk, &model) == HI_ERR_SVP_NNIE_NOT_SURPPORT); /* says: not the bytes of a .rwk */
    load("plain.rwk");
    assert(model.u32NetSegNum == 2 && !strcmp(model.astSeg[1].astDstNode[0].szName, "after"));
    assert(NNIE(GetTskBufSize)(1, 0, &model, sizes, 1) == HI_ERR_SVP_NNIE_ILLEGAL_PARAM); /* says: has 2 segments */
    OK(NNIE(GetTskBufSize)(2, 0, &model, sizes, 2));
    in = blob_for(model.astSeg[0].astSrcNode[0], 2);
    out = blob_for(model.astSeg[0].astDstNode[0], 2);

    fill(in, in.u32Stride);
    OK(NNIE(Forward)(&handle, &in, &model, &out, &control, HI_TRUE)); /* says: 'data' was written but not flushed */
    finish();
    save("stale.bin", out);
    flush(in);
    OK(NNIE(Forward)(&handle, &in, &model, &out, &control, HI_TRUE));
    save("early.bin", out);
    assert(NNIE(Forward)(&handle, &in, &model, &out, &control, HI_TRUE) == HI_ERR_SVP_NNIE_BUSY); /* says: in use */
    assert(NNIE(Query)(SVP_NNIE_ID_1, handle, &finished, HI_TRUE)); /* says: is on core 0 */
    OK(NNIE(Query_Timeout)(SVP_NNIE_ID_0, handle, -1, &finished));
    save("right.bin", out);

    /* A queued task's output is the next one's input, with no query between them. */
    other = control, other.u32NetSegId = 1, other.stTskBuf = allocate(sizes[1]);
    tail = blob_for(model.astSeg[1].astSrcNode[0], 2), end = blob_for(model.astSeg[1].astDstNode[0], 2);
    OK(NNIE(Forward)(&handle, &in, &model, &tail, &control, HI_FALSE));
    OK(NNIE(Forward)(&handle, &tail, &model, &end, &other, HI_TRUE));
    finish();
    save("chained.bin", end);
    for (index = 0; index < size_of(tail) / 4; ++index) ((float *)AT(tail))[index] = 0.5f;
    flush(tail);
    OK(NNIE(Forward)(&handle, &tail, &model, &end, &other, HI_TRUE)); /* says: seems to hold floats */
    finish();

    fill(in, in.unShape.stWhc.u32Width), flush(in);
    OK(NNIE(Forward)(&handle, &in, &model, &out, &control, HI_TRUE)); /* says: rows 8 bytes apart */
    fill(in, in.u32Stride), flush(in);
    OK(NNIE(Query)(SVP_NNIE_ID_0, handle, &finished, HI_FALSE)); /* says: was changed while */
    wrong = in, wrong.u32Stride = 8;
    assert(NNIE(Forward)(&handle, &wrong, &model, &out, &control, HI_TRUE)); /* says: needs a multiple of 16 */
    wrong = out, wrong.u32Stride = 48;
    assert(NNIE(Forward)(&handle, &in, &model, &wrong, &control, HI_TRUE)); /* says: 'conv' takes 3,072 bytes */
    wrong = in, wrong.u64PhyAddr = in.u64VirAddr;
    assert(NNIE(Forward)(&handle, &wrong, &model, &out, &control, HI_TRUE)); /* says: a virtual address */
    wrong = in, wrong.unShape.stWhc.u32Chn = 1;
    assert(NNIE(Forward)(&handle, &wrong, &model, &out, &control, HI_TRUE)); /* says: has frames of U8 3x8x8 */
    assert(NNIE(Forward)(&handle, &out, &model, &out, &other, HI_TRUE)); /* says: overlaps */
    assert(NNIE(Forward)(&handle, NULL, &model, &out, &control, HI_TRUE) == HI_ERR_SVP_NNIE_NULL_PTR); /* says: null */
    other = control, other.stTskBuf.u32Size = 16;
    assert(NNIE(Forward)(&handle, &in, &model, &out, &other, HI_TRUE)); /* says: task buffer has 16 bytes */
    other = control, other.u32DstNum = 2;
    assert(NNIE(Forward)(&handle, &in, &model, &out, &other, HI_TRUE)); /* says: u32DstNum is 2 */

    OK(NNIE(AddTskBuf)(&control.stTskBuf));
    assert(NNIE(AddTskBuf)(&control.stTskBuf) == HI_ERR_SVP_NNIE_EXIST); /* says: added already */
    OK(NNIE(RemoveTskBuf)(&control.stTskBuf));
    OK(HI_MPI_SYS_MmzFree(model.stBase.u64PhyAddr, AT(model.stBase)));
    assert(NNIE(Forward)(&handle, &in, &model, &out, &control, HI_TRUE)); /* says: buffer has been freed */
    assert(HI_MPI_SYS_MmzFree(model.stBase.u64PhyAddr, NULL) == HI_ERR_SYS_ILLEGAL_PARAM); /* says: not those of */
    unloaded = model;
    OK(NNIE(UnloadModel)(&model));
    assert(NNIE(UnloadModel)(&unloaded) == HI_ERR_SVP_NNIE_UNEXIST); /* says: not loaded */
}

static void from_a_pool(void) {
    static VB_CONFIG_S config;
    SVP_BLOB_S in, out;
    VB_BLK block;
    load("plain.rwk");
    in = blob_for(model.astSeg[0].astSrcNode[0], 2), out = blob_for(model.astSeg[0].astDstNode[0], 2);
    assert(HI_MPI_VB_Init() == HI_ERR_VB_NOTREADY); /* says: not configured */
    config.astCommPool[0].u64BlkSize = size_of(in), config.astCommPool[0].u32BlkCnt = 1;
    OK(HI_MPI_VB_SetConfig(&config));
    OK(HI_MPI_VB_Init());
    block = HI_MPI_VB_GetBlock(VB_INVALID_POOLID, size_of(in), NULL);
    assert(HI_MPI_VB_GetBlock(VB_INVALID_POOLID, 16, NULL) == VB_INVALID_HANDLE); /* says: no pool has a free block */
    in.u64PhyAddr = HI_MPI_VB_Handle2PhysAddr(block);
    in.u64VirAddr = (HI_UL)HI_MPI_SYS_Mmap(in.u64PhyAddr, size_of(in));
    fill(in, in.u32Stride);
    OK(HI_MPI_SYS_Munmap(AT(in), size_of(in)));
    in.u64VirAddr = 0;
    OK(NNIE(Forward)(&handle, &in, &model, &out, &control, HI_TRUE));
    finish();
    save("pooled.bin", out);
    OK(HI_MPI_VB_ReleaseBlock(block));
    OK(HI_MPI_VB_Exit());

    /* As the vendor's samples do on a PC. */
    in.u64PhyAddr = in.u64VirAddr = (HI_UL)malloc(size_of(in));
    out.u64PhyAddr = out.u64VirAddr = (HI_UL)calloc(size_of(out), 1);
    fill(in, in.u32Stride);
    OK(NNIE(Forward)(&handle, &in, &model, &out, &control, HI_TRUE));
    finish();
    save("heap.bin", out);
}

static void with_boxes(void) {
    const HI_S32 corners[2][4] = {{0, 0, 3, 3}, {2, 1, 7, 6}};
    SVP_NNIE_NODE_S rows = {SVP_BLOB_TYPE_S32, {{4, 2, 1}}, 0, ""};
    SVP_NNIE_FORWARD_WITHBBOX_CTRL_S regions = {1, 1, 1, 1, SVP_NNIE_ID_1, {0, 0, 0}, {0, 0, 0}};
    SVP_BLOB_S in, features, boxes, out;
    int index;
    load("regions.rwk");
    assert(model.astSeg[1].enNetType == SVP_NNIE_NET_TYPE_ROI && model.astRoiInfo[0].u32DstWidth == 2);
    assert(!strcmp(model.astRoiInfo[model.astSeg[1].au32RoiIdx[0]].szName, "rois"));
    in = blob_for(model.astSeg[0].astSrcNode[0], 1), features = blob_for(model.astSeg[0].astDstNode[0], 1);
    boxes = blob_for(rows, 1), out = blob_for(model.astSeg[1].astDstNode[0], 2);
    for (index = 0; index < 8; ++index) ((HI_S32 *)AT(boxes))[index / 4 * 8 + index % 4] = corners[index / 4][index % 4] * 4096;
    fill(in, in.u32Stride), flush(in), flush(boxes);
    OK(NNIE(Forward)(&handle, &in, &model, &features, &control, HI_TRUE));
    regions.stTmpBuf = allocate(model.u32TmpBufSize), regions.stTskBuf = allocate(4096);
    OK(NNIE(ForwardWithBbox)(&handle, &features, &boxes, &model, &out, &regions, HI_TRUE)); /* says: still be writing */
    OK(NNIE(Query)(SVP_NNIE_ID_1, handle, &finished, HI_TRUE));
    save("regions.bin", out);
}

static void sequences(void) {
    HI_U32 steps[2] = {2, 3}, index;
    SVP_BLOB_S blobs[3];
    load("steps.rwk");
    assert(model.astSeg[0].u16MaxStep == 4);
    control.u32SrcNum = 2;
    for (index = 0; index < 3; ++index) {
        SVP_NNIE_NODE_S node = index == 2 ? model.astSeg[0].astDstNode[0] : model.astSeg[0].astSrcNode[index];
        SVP_MEM_INFO_S memory = allocate(5 * 16);
        SVP_BLOB_S blob = {node.enType, 16, memory.u64VirAddr, memory.u64PhyAddr, 2, {{0, 0, 0}}};
        blob.unShape.stSeq.u32Dim = node.unShape.u32Dim, blob.unShape.stSeq.u64VirAddrStep = (HI_UL)steps;
        blobs[index] = blob;
    }
    for (index = 0; index < 20; ++index) ((HI_S32 *)AT(blobs[0]))[index] = ((HI_S32 *)AT(blobs[1]))[index] = (HI_S32)index * 128;
    OK(HI_MPI_SYS_MmzFlushCache(0, AT(blobs[0]), 0));
    OK(NNIE(Forward)(&handle, &blobs[0], &model, &blobs[2], &control, HI_TRUE));
    finish();
    blobs[2].u32Num = 5, blobs[2].unShape.stWhc.u32Height = blobs[2].unShape.stWhc.u32Chn = 1;
    save("steps.bin", blobs[2]);
}

int main(void) {
    two_segments();
    from_a_pool();
    with_boxes();
    sequences();
    return 0;
}
