/*
 * The state that the two halves of the shader reader share: shader.c for arithmetic, scaffold.c for the rest.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_READER_H
#define AVFILTER_CUNNY_READER_H

#include "libavfilter/cunny/model.h"
#include "libavfilter/cunny/scanner.h"

/* Shaders handle channels in groups of four. */
#define CUNNY_MAX_GROUPS (CUNNY_MAX_CHANNELS / 4)
#define CUNNY_NAME_SIZE  64

typedef enum CunnyActivation {
    CUNNY_LINEAR,
    CUNNY_RELU,
    CUNNY_SATURATE,
    CUNNY_TANH,
} CunnyActivation;

/** Four outputs of a layer. */
typedef struct CunnyGroup {
    uint16_t taps[CUNNY_MAX_GROUPS]; ///< for each input group, bit 3 * y + x
    enum {
        CUNNY_EMPTY,
        CUNNY_SUMMING_FLOATS,
        CUNNY_SUMMING_INTEGERS,
        CUNNY_SCALED,
        CUNNY_ACTIVATED
    } state;
    CunnyActivation activation;
} CunnyGroup;

/**
 * Where a pass gets and puts its groups. A place is a number for a Magpie texture, or for one texel of the
 * block that an mpv texture has for each pixel. The picture's place is minus its channels, and 0 is no place.
 */
typedef struct CunnyPlaces {
    int block[2];                  ///< the size of what the pass writes, in multiples of the picture's
    int workgroup;                 ///< the numbers of //!COMPUTE, run together
    int inputs[CUNNY_MAX_GROUPS];  ///< what the taps of each input group read
    int outputs[CUNNY_MAX_GROUPS]; ///< where each output group is stored
    int macros[CUNNY_MAX_GROUPS];  ///< what l0(), l1() and so on fetch
    int values[CUNNY_MAX_GROUPS];  ///< what v0, v1 and so on hold
    int gathered;                  ///< the top left of the four texels that were last gathered
    double base[2];                ///< the output pixel that yuv was last sampled for
    int pixels;                    ///< bit 2 * y + x for each pixel of the doubled picture that is written
} CunnyPlaces;

/** A shader's pass, which is one layer of the network. */
typedef struct CunnyShaderPass {
    CunnyGroup groups[CUNNY_MAX_GROUPS];
    int sources[CUNNY_MAX_GROUPS][9]; ///< 1 + the input group that each tap variable holds
    int first_group;                  ///< the one in r0: wide layers reuse their registers
    int group_size;                   ///< channels in an input group
    int is_dp4a, is_last, follows_previous;
    int line;
    char saves[CUNNY_NAME_SIZE]; ///< the name of an mpv pass's texture
    CunnyPlaces places;
} CunnyShaderPass;

typedef struct CunnyReader {
    CunnyScanner scanner;
    CunnyModel *model;
    CunnyLayer *layer; ///< the one being read, or NULL before the first pass
    CunnyShaderPass pass, previous;
    const char *hooked; ///< mpv's name for the picture
    int is_chroma, is_magpie, has_unorm_textures, has_float_textures;
    int is_linear_sampler, in_conditional;
    const char *name;
    void *log_ctx;
} CunnyReader;

/** Check the scanner's item, which is not arithmetic. @return NULL, or what is wrong with it */
const char *ff_cunny_scaffold_read(CunnyReader *reader);

/** The same for a whole pass, which must read what the one before it stored and store all it computes. */
const char *ff_cunny_scaffold_finish(const CunnyReader *reader);

#endif /* AVFILTER_CUNNY_READER_H */
