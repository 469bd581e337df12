/* A CPU layer for Ruyi, in C or C++:
 *
 *     #include "ruyi_plugin.h"
 *
 *     RUYI_PLUGIN(layer) {
 *         if (layer->input_count != 1) return ruyi_fail(layer, "it takes one input");
 *         for (size_t i = 0; i < layer->outputs[0].size; ++i)
 *             layer->outputs[0].data[i] = 2 * layer->inputs[0].data[i];
 *         return 0;
 *     }
 *
 * Several threads may call it at once, so keep no state between calls.
 */
#ifndef RUYI_PLUGIN_H
#define RUYI_PLUGIN_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define RUYI_PLUGIN_VERSION 1
#define RUYI_MAX_RANK 8

/* Real values without padding, in the layout of the model's source: N, C, H, W for Caffe. */
typedef struct {
    float *data;
    size_t size; /* How many values. */
    int32_t rank;
    int32_t shape[RUYI_MAX_RANK];
} RuyiTensor;

typedef struct {
    const char *name;       /* UTF-8, as are all texts. */
    const char *type;
    const char *parameters; /* A JSON object. */
    const RuyiTensor *inputs;
    const RuyiTensor *outputs; /* They have the shapes that the model declares, and start as zeros. */
    int32_t input_count;
    int32_t output_count;
    char error[256]; /* Shown with the layer's name when the plugin returns anything but 0. */
} RuyiLayer;

static inline int ruyi_fail(RuyiLayer *layer, const char *message) {
    snprintf(layer->error, sizeof layer->error, "%s", message);
    return 1;
}

#ifdef __cplusplus
#define RUYI_LINKAGE extern "C"
#else
#define RUYI_LINKAGE
#endif

#ifdef _WIN32
#define RUYI_EXPORT RUYI_LINKAGE __declspec(dllexport)
#else
#define RUYI_EXPORT RUYI_LINKAGE __attribute__((visibility("default")))
#endif

/* Begins the definition of the library's one plugin. */
#define RUYI_PLUGIN(layer)                                                    \
    RUYI_EXPORT int ruyi_plugin_version(void) { return RUYI_PLUGIN_VERSION; } \
    RUYI_EXPORT int ruyi_plugin_compute(RuyiLayer *layer)

#endif
