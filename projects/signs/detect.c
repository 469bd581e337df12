/* A board program for the sign detector: letterbox, one forward call, YOLOv5's decoding, and a result file.

       ruyi simulate projects/signs

   It writes FOLDER/<picture>_detResult.txt in the form of the vendor's samples, which the window draws. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi_nnie.h"
#include "mpi_sys.h"

#define HEADS 2
#define ANCHORS 2
#define CLASSES 6
#define VALUES (5 + CLASSES) /* x, y, width, height and objectness come first */
#define MOST_BOXES 2048
#define LEAST_SCORE 0.5f
#define MOST_OVERLAP 0.45f
#define GREY 114
#define CHECK(call) check(call, #call)

/* Width and height in input pixels, as in ruyi.toml. */
static const float anchors[HEADS][ANCHORS][2] = {{{16, 18}, {22, 24}}, {{30, 32}, {42, 46}}};

typedef struct { int width, height; HI_U8 *rgb; } Picture;
typedef struct { float scale; int left, top; } Placement;
typedef struct { float x0, y0, x1, y1, score; int label; } Box;

static void check(HI_S32 status, const char *call) {
    if (status == HI_SUCCESS) return;
    fprintf(stderr, "%s failed with %#x\n", call, (unsigned)status);
    exit(1);
}

static void fail(const char *path, const char *cause) {
    fprintf(stderr, "%s: %s\n", path, cause);
    exit(1);
}

/* Without a cache, so nothing needs a flush. The digits sample uses cached memory, which the CPU reads faster. */
static SVP_MEM_INFO_S allocate(HI_U32 size) {
    SVP_MEM_INFO_S memory;
    void *address;
    CHECK(HI_MPI_SYS_MmzAlloc(&memory.u64PhyAddr, &address, "signs", NULL, size));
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
    return memory;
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
    memory = allocate(blob.u32Stride * node->unShape.stWhc.u32Height * node->unShape.stWhc.u32Chn);
    blob.u64PhyAddr = memory.u64PhyAddr;
    blob.u64VirAddr = memory.u64VirAddr;
    return blob;
}

static void *row_of(const SVP_BLOB_S *blob, int channel, int y) {
    return (HI_U8 *)(HI_UL)blob->u64VirAddr + (channel * blob->unShape.stWhc.u32Height + y) * blob->u32Stride;
}

static Picture read_ppm(const char *path) {
    Picture picture;
    int white;
    FILE *file = fopen(path, "rb");
    if (!file) fail(path, "it cannot be opened");
    if (fscanf(file, "P6 %4d %4d %d", &picture.width, &picture.height, &white) != 3 || white != 255 ||
        picture.width < 2 || picture.height < 2)
        fail(path, "it is no PPM of bytes; `ruyi convert` makes one");
    fgetc(file);
    picture.rgb = (HI_U8 *)malloc((size_t)picture.width * picture.height * 3);
    if (!picture.rgb || fread(picture.rgb, (size_t)picture.width * picture.height * 3, 1, file) != 1)
        fail(path, "it is cut off");
    fclose(file);
    return picture;
}

static HI_U8 bilinear(const Picture *picture, float x, float y, int colour) {
    int column = (int)fminf(fmaxf(x, 0), picture->width - 2.0f), row = (int)fminf(fmaxf(y, 0), picture->height - 2.0f);
    float right = fminf(fmaxf(x - column, 0), 1), down = fminf(fmaxf(y - row, 0), 1);
    const HI_U8 *upper = picture->rgb + (row * picture->width + column) * 3 + colour;
    const HI_U8 *lower = upper + picture->width * 3;
    return (HI_U8)lroundf((upper[0] * (1 - right) + upper[3] * right) * (1 - down) +
                          (lower[0] * (1 - right) + lower[3] * right) * down);
}

/* The blob's planes are B, G and R, although the net takes RGB: the engine swaps and scales them. */
static Placement letterbox(const Picture *picture, const SVP_BLOB_S *blob) {
    int columns = (int)blob->unShape.stWhc.u32Width, rows = (int)blob->unShape.stWhc.u32Height, plane, x, y;
    float scale = fminf((float)columns / picture->width, (float)rows / picture->height);
    int width = (int)lroundf(picture->width * scale), height = (int)lroundf(picture->height * scale);
    Placement placement = {scale, (columns - width) / 2, (rows - height) / 2};
    memset(row_of(blob, 0, 0), GREY, (size_t)3 * rows * blob->u32Stride);
    for (plane = 0; plane < 3; ++plane)
        for (y = 0; y < height; ++y) {
            HI_U8 *row = (HI_U8 *)row_of(blob, plane, placement.top + y) + placement.left;
            for (x = 0; x < width; ++x)
                row[x] = bilinear(picture, (x + 0.5f) / scale - 0.5f, (y + 0.5f) / scale - 0.5f, 2 - plane);
        }
    return placement;
}

static float sigmoid_at(const SVP_BLOB_S *head, int channel, int y, int x) {
    return 1 / (1 + expf(-((const HI_S32 *)row_of(head, channel, y))[x] / 4096.0f)); /* from 20.12 */
}

/* The box of one anchor in one cell, in input pixels. */
static Box decode(const SVP_BLOB_S *head, const float size[2], int first, int y, int x, float cell) {
    float centre_x = (x + 2 * sigmoid_at(head, first, y, x) - 0.5f) * cell;
    float centre_y = (y + 2 * sigmoid_at(head, first + 1, y, x) - 0.5f) * cell;
    float half_width = size[0] * powf(2 * sigmoid_at(head, first + 2, y, x), 2) / 2;
    float half_height = size[1] * powf(2 * sigmoid_at(head, first + 3, y, x), 2) / 2;
    Box box = {centre_x - half_width, centre_y - half_height, centre_x + half_width, centre_y + half_height, 0, 0};
    int label;
    for (label = 0; label < CLASSES; ++label) {
        float score = sigmoid_at(head, first + 4, y, x) * sigmoid_at(head, first + 5 + label, y, x);
        if (score > box.score) box.score = score, box.label = label;
    }
    return box;
}

static int by_score(const void *a, const void *b) {
    float first = ((const Box *)a)->score, second = ((const Box *)b)->score;
    return (first < second) - (first > second);
}

static float overlap(const Box *a, const Box *b) {
    float shared = fmaxf(fminf(a->x1, b->x1) - fmaxf(a->x0, b->x0), 0) *
                   fmaxf(fminf(a->y1, b->y1) - fmaxf(a->y0, b->y0), 0);
    return shared / ((a->x1 - a->x0) * (a->y1 - a->y0) + (b->x1 - b->x0) * (b->y1 - b->y0) - shared);
}

static int find_boxes(const SVP_BLOB_S heads[HEADS], int input_width, Box boxes[MOST_BOXES]) {
    int count = 0, kept = 0, head, anchor, x, y, next, earlier;
    for (head = 0; head < HEADS; ++head) {
        int columns = (int)heads[head].unShape.stWhc.u32Width, rows = (int)heads[head].unShape.stWhc.u32Height;
        for (anchor = 0; anchor < ANCHORS; ++anchor)
            for (y = 0; y < rows; ++y)
                for (x = 0; x < columns && count < MOST_BOXES; ++x) {
                    float cell = (float)input_width / columns;
                    boxes[count] = decode(&heads[head], anchors[head][anchor], anchor * VALUES, y, x, cell);
                    count += boxes[count].score >= LEAST_SCORE;
                }
    }
    qsort(boxes, (size_t)count, sizeof *boxes, by_score);
    for (next = 0; next < count; ++next) {
        for (earlier = 0; earlier < kept; ++earlier)
            if (boxes[earlier].label == boxes[next].label && overlap(&boxes[earlier], &boxes[next]) > MOST_OVERLAP)
                break;
        if (earlier == kept) boxes[kept++] = boxes[next];
    }
    return kept;
}

static long in_picture(float place, int margin, float scale, int length) {
    return lroundf(fminf(fmaxf((place - margin) / scale, 0), (float)length));
}

static void write_result(const char *folder, const char *source, const Picture *picture, Placement at,
                         const Box *boxes, int count) {
    char path[4096];
    const char *name = source + strlen(source);
    int length, index;
    FILE *file;
    while (name > source && name[-1] != '/' && name[-1] != '\\') --name;
    length = (int)(strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) : strlen(name));
    snprintf(path, sizeof path, "%s/%.*s_detResult.txt", folder, length, name);
    if (!(file = fopen(path, "w"))) fail(path, "it cannot be written");
    fprintf(file, "%d %d\n", picture->width, picture->height);
    for (index = 0; index < count; ++index) {
        const Box *box = &boxes[index];
        fprintf(file, "%.*s %d %.4f %ld %ld %ld %ld\n", length, name, box->label, box->score,
                in_picture(box->x0, at.left, at.scale, picture->width),
                in_picture(box->y0, at.top, at.scale, picture->height),
                in_picture(box->x1, at.left, at.scale, picture->width),
                in_picture(box->y1, at.top, at.scale, picture->height));
    }
    if (fclose(file)) fail(path, "it cannot be written");
    printf("%d signs: %s\n", count, path);
}

int main(int argc, char **argv) {
    static SVP_NNIE_MODEL_S model;
    static Box boxes[MOST_BOXES];
    SVP_NNIE_FORWARD_CTRL_S control;
    SVP_BLOB_S input, heads[HEADS];
    SVP_MEM_INFO_S package;
    HI_U32 task_size;
    int head, argument;

    if (argc < 4) fail("usage", "detect MODEL FOLDER PICTURE.ppm...");
    CHECK(HI_MPI_SYS_Init());
    package = read_model(argv[1]);
    CHECK(HI_MPI_SVP_NNIE_LoadModel(&package, &model));
    CHECK(HI_MPI_SVP_NNIE_GetTskBufSize(1, 0, &model, &task_size, 1));
    if (model.astSeg[0].u16DstNum != HEADS) fail(argv[1], "it is not the sign detector");
    input = blob_for(&model.astSeg[0].astSrcNode[0]);
    for (head = 0; head < HEADS; ++head) heads[head] = blob_for(&model.astSeg[0].astDstNode[head]);
    control.u32SrcNum = 1;
    control.u32DstNum = HEADS;
    control.u32NetSegId = 0;
    control.enNnieId = SVP_NNIE_ID_0;
    control.stTmpBuf = allocate(model.u32TmpBufSize);
    control.stTskBuf = allocate(task_size);

    for (argument = 3; argument < argc; ++argument) {
        Picture picture = read_ppm(argv[argument]);
        Placement placement = letterbox(&picture, &input);
        SVP_NNIE_HANDLE handle;
        SVP_BLOB_S finest_first[HEADS];
        HI_BOOL finished;
        HI_S32 status;
        int swapped = heads[0].unShape.stWhc.u32Width < heads[1].unShape.stWhc.u32Width, count;
        CHECK(HI_MPI_SVP_NNIE_Forward(&handle, &input, &model, heads, &control, HI_TRUE));
        do status = HI_MPI_SVP_NNIE_Query(control.enNnieId, handle, &finished, HI_TRUE);
        while (status == HI_ERR_SVP_NNIE_QUERY_TIMEOUT);
        check(status, "HI_MPI_SVP_NNIE_Query");
        /* A mapper lists the outputs in an order of its own. */
        finest_first[0] = heads[swapped];
        finest_first[1] = heads[!swapped];
        count = find_boxes(finest_first, (int)input.unShape.stWhc.u32Width, boxes);
        write_result(argv[2], argv[argument], &picture, placement, boxes, count);
        free(picture.rgb);
    }

    CHECK(HI_MPI_SVP_NNIE_UnloadModel(&model));
    for (head = 0; head < HEADS; ++head) release(heads[head].u64PhyAddr, heads[head].u64VirAddr);
    release(input.u64PhyAddr, input.u64VirAddr);
    release(control.stTmpBuf.u64PhyAddr, control.stTmpBuf.u64VirAddr);
    release(control.stTskBuf.u64PhyAddr, control.stTskBuf.u64VirAddr);
    release(package.u64PhyAddr, package.u64VirAddr);
    CHECK(HI_MPI_SYS_Exit());
    return 0;
}
