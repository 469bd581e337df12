/* A board program for the digits model. The same source builds for Ruyi's simulator and for the chip.

       ruyi simulate projects/digits
       ruyi simulate projects/digits/simulate.c -- digits.rwk projects/digits/seven.pgm

   The layer pool2_cpu cuts the net in two, so the program computes that layer between two forward calls. */
#include <stdio.h>
#include <stdlib.h>

#include "mpi_nnie.h"
#include "mpi_sys.h"

#define SEGMENTS 2
#define ONE 4096.0 /* in 20.12 */
#define CHECK(call) check(call, #call)

static void check(HI_S32 status, const char *call) {
    if (status == HI_SUCCESS) return;
    fprintf(stderr, "%s failed with %#x\n", call, (unsigned)status);
    exit(1);
}

static void fail(const char *path, const char *cause) {
    fprintf(stderr, "%s: %s\n", path, cause);
    exit(1);
}

static SVP_MEM_INFO_S allocate(HI_U32 size) {
    SVP_MEM_INFO_S memory;
    void *address;
    CHECK(HI_MPI_SYS_MmzAlloc_Cached(&memory.u64PhyAddr, &address, "digits", NULL, size));
    memory.u64VirAddr = (HI_UL)address;
    memory.u32Size = size;
    return memory;
}

static void release(HI_U64 physical, HI_U64 address) { CHECK(HI_MPI_SYS_MmzFree(physical, (void *)(HI_UL)address)); }

static SVP_MEM_INFO_S read_model(const char *path) {
    SVP_MEM_INFO_S memory;
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) fail(path, "it cannot be opened");
    memory = allocate((HI_U32)ftell(file));
    rewind(file);
    if (fread((void *)(HI_UL)memory.u64VirAddr, memory.u32Size, 1, file) != 1) fail(path, "it cannot be read");
    fclose(file);
    CHECK(HI_MPI_SYS_MmzFlushCache(memory.u64PhyAddr, (void *)(HI_UL)memory.u64VirAddr, memory.u32Size));
    return memory;
}

static HI_U32 size_of(const SVP_BLOB_S *blob) {
    return blob->u32Stride * blob->unShape.stWhc.u32Height * blob->unShape.stWhc.u32Chn;
}

/* A row takes the stride, not the width: 28 bytes of pixels take 32. */
static void *row_of(const SVP_BLOB_S *blob, HI_U32 channel, HI_U32 y) {
    return (HI_U8 *)(HI_UL)blob->u64VirAddr + (channel * blob->unShape.stWhc.u32Height + y) * blob->u32Stride;
}

static SVP_BLOB_S blob_for(const SVP_NNIE_NODE_S *node) {
    SVP_BLOB_S blob;
    SVP_MEM_INFO_S memory;
    HI_U32 row_bytes = node->unShape.stWhc.u32Width * (node->enType == SVP_BLOB_TYPE_U8 ? 1 : 4);
    blob.enType = node->enType;
    blob.u32Num = 1;
    blob.u32Stride = (row_bytes + 15) / 16 * 16;
    blob.unShape.stWhc.u32Width = node->unShape.stWhc.u32Width;
    blob.unShape.stWhc.u32Height = node->unShape.stWhc.u32Height;
    blob.unShape.stWhc.u32Chn = node->unShape.stWhc.u32Chn;
    memory = allocate(size_of(&blob));
    blob.u64PhyAddr = memory.u64PhyAddr;
    blob.u64VirAddr = memory.u64VirAddr;
    return blob;
}

static void flush(const SVP_BLOB_S *blob) {
    CHECK(HI_MPI_SYS_MmzFlushCache(blob->u64PhyAddr, row_of(blob, 0, 0), size_of(blob)));
}

/* A grey PGM, or a PPM, of which it takes the green. The engine scales the pixels itself. */
static void read_picture(const char *path, const SVP_BLOB_S *blob) {
    unsigned kind, width, height, white, x, y;
    HI_U8 pixel[3];
    FILE *file = fopen(path, "rb");
    if (!file) fail(path, "it cannot be opened");
    if (fscanf(file, "P%u %u %u %u", &kind, &width, &height, &white) != 4 || (kind != 5 && kind != 6) || white != 255)
        fail(path, "it is no PGM or PPM of bytes; `ruyi convert` makes one");
    if (width != blob->unShape.stWhc.u32Width || height != blob->unShape.stWhc.u32Height)
        fail(path, "its size is not the model's");
    fgetc(file);
    for (y = 0; y < height; ++y) {
        HI_U8 *row = (HI_U8 *)row_of(blob, 0, y);
        for (x = 0; x < width; ++x) {
            if (fread(pixel, kind == 5 ? 1 : 3, 1, file) != 1) fail(path, "it is cut off");
            row[x] = pixel[kind == 6];
        }
    }
    fclose(file);
}

static HI_S32 larger(HI_S32 a, HI_S32 b) { return a > b ? a : b; }

/* pool2_cpu. A maximum needs no conversion from 20.12. */
static void max_pool(const SVP_BLOB_S *from, const SVP_BLOB_S *to) {
    HI_U32 channel, x, y;
    for (channel = 0; channel < to->unShape.stWhc.u32Chn; ++channel)
        for (y = 0; y < to->unShape.stWhc.u32Height; ++y) {
            const HI_S32 *upper = (const HI_S32 *)row_of(from, channel, 2 * y);
            const HI_S32 *lower = (const HI_S32 *)row_of(from, channel, 2 * y + 1);
            HI_S32 *row = (HI_S32 *)row_of(to, channel, y);
            for (x = 0; x < to->unShape.stWhc.u32Width; ++x)
                row[x] = larger(larger(upper[2 * x], upper[2 * x + 1]), larger(lower[2 * x], lower[2 * x + 1]));
        }
}

static void run(const SVP_NNIE_MODEL_S *model, const SVP_NNIE_FORWARD_CTRL_S *control, const SVP_BLOB_S *input,
                const SVP_BLOB_S *output) {
    SVP_NNIE_HANDLE handle;
    HI_BOOL finished;
    HI_S32 status;
    flush(input); /* Leave this out to see what Ruyi reports, and what the engine reads then. */
    CHECK(HI_MPI_SVP_NNIE_Forward(&handle, input, model, output, control, HI_TRUE));
    do status = HI_MPI_SVP_NNIE_Query(control->enNnieId, handle, &finished, HI_TRUE);
    while (status == HI_ERR_SVP_NNIE_QUERY_TIMEOUT);
    check(status, "HI_MPI_SVP_NNIE_Query");
    flush(output); /* The cache may still hold what the blob had before. */
}

int main(int argc, char **argv) {
    static SVP_NNIE_MODEL_S model;
    SVP_NNIE_FORWARD_CTRL_S controls[SEGMENTS];
    SVP_BLOB_S inputs[SEGMENTS], outputs[SEGMENTS];
    SVP_MEM_INFO_S package, temp;
    HI_U32 task_sizes[SEGMENTS], id, digit, best = 0;
    const HI_S32 *scores;

    if (argc != 3) fail("usage", "simulate MODEL PICTURE.pgm");
    CHECK(HI_MPI_SYS_Init());
    package = read_model(argv[1]);
    CHECK(HI_MPI_SVP_NNIE_LoadModel(&package, &model));
    CHECK(HI_MPI_SVP_NNIE_GetTskBufSize(1, 0, &model, task_sizes, SEGMENTS));
    temp = allocate(model.u32TmpBufSize);
    for (id = 0; id < SEGMENTS; ++id) {
        inputs[id] = blob_for(&model.astSeg[id].astSrcNode[0]);
        outputs[id] = blob_for(&model.astSeg[id].astDstNode[0]);
        controls[id].u32SrcNum = controls[id].u32DstNum = 1;
        controls[id].u32NetSegId = id;
        controls[id].enNnieId = SVP_NNIE_ID_0;
        controls[id].stTmpBuf = temp;
        controls[id].stTskBuf = allocate(task_sizes[id]);
        CHECK(HI_MPI_SVP_NNIE_AddTskBuf(&controls[id].stTskBuf));
    }

    read_picture(argv[2], &inputs[0]);
    run(&model, &controls[0], &inputs[0], &outputs[0]);
    max_pool(&outputs[0], &inputs[1]);
    run(&model, &controls[1], &inputs[1], &outputs[1]);

    scores = (const HI_S32 *)row_of(&outputs[1], 0, 0);
    for (digit = 1; digit < outputs[1].unShape.stWhc.u32Width; ++digit)
        if (scores[digit] > scores[best]) best = digit;
    printf("%u: %.4f\n", best, scores[best] / ONE);

    for (id = 0; id < SEGMENTS; ++id) {
        CHECK(HI_MPI_SVP_NNIE_RemoveTskBuf(&controls[id].stTskBuf));
        release(controls[id].stTskBuf.u64PhyAddr, controls[id].stTskBuf.u64VirAddr);
        release(inputs[id].u64PhyAddr, inputs[id].u64VirAddr);
        release(outputs[id].u64PhyAddr, outputs[id].u64VirAddr);
    }
    CHECK(HI_MPI_SVP_NNIE_UnloadModel(&model));
    release(temp.u64PhyAddr, temp.u64VirAddr);
    release(package.u64PhyAddr, package.u64VirAddr);
    CHECK(HI_MPI_SYS_Exit());
    return 0;
}
