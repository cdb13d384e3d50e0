/*
 * The options that both filters have.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_OPTIONS_H
#define AVFILTER_SHARPFIN_FILTER_OPTIONS_H

#include <stddef.h>

#include "libavutil/opt.h"

#include "libavfilter/avfilter.h"
#include "libavfilter/sharpfin/core/request.h"
#include "libavfilter/version.h"

/** The default of an option that depends on the preset. ff_sharpfin_init() replaces it. */
#define SHARPFIN_BY_PRESET (-2)
#define SHARPFIN_AUTO      (-1)

enum SharpfinAspect {
    SHARPFIN_ASPECT_DISABLE,
    SHARPFIN_ASPECT_DECREASE,
    SHARPFIN_ASPECT_INCREASE,
};

enum SharpfinFit {
    SHARPFIN_FIT_STRETCH,
    SHARPFIN_FIT_PAD,
    SHARPFIN_FIT_CROP,
};

enum SharpfinInterl {
    SHARPFIN_INTERL_FRAMES,
    SHARPFIN_INTERL_FIELDS,
    SHARPFIN_INTERL_DEINTERLACE,
    SHARPFIN_INTERL_FIELD_RATE,
};

enum SharpfinPreset {
    SHARPFIN_PRESET_NONE,
    SHARPFIN_PRESET_WEB,
};

/** A string is NULL unless it was given. */
typedef struct SharpfinOptions {
    char *w, *h;
    int size[2];
    int force_original_aspect_ratio; ///< enum SharpfinAspect
    int force_divisible_by, reset_sar;
    char *crop[4]; ///< x, y, w and h
    int rotate;    ///< degrees, or SHARPFIN_AUTO
    int hflip, vflip;
    int fit; ///< enum SharpfinFit
    int upscale;
    char *background;
    int interl; ///< enum SharpfinInterl, or SHARPFIN_AUTO

    enum AVPixelFormat format;
    int out_range, out_color_matrix, out_chroma_loc, out_primaries, out_transfer;
    int tonemap; ///< enum SharpfinToneCurve, or SHARPFIN_AUTO
    float peak;
    char *lut_path;

    SharpfinSettings settings;
    float sharpen, sigma, threshold, deband;
    int passthrough, use_filters;
    int preset; ///< enum SharpfinPreset

    /* Worked out by ff_sharpfin_init(). */
    uint8_t background_rgba[4];
    int flattens;
    SharpfinLut lut;
    bool keeps_shape; ///< preset=web with no fit: w x h is a bounding box
} SharpfinOptions;

/** Refuses NaN, which av_opt_set_double() lets through its range check at any time. */
int ff_sharpfin_check_numbers(AVFilterContext *ctx);

#define SHARPFIN_OFFSET(field) offsetof(SharpfinContext, options.field)
#define SHARPFIN_FLAGS         (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)
#define SHARPFIN_RUNTIME_FLAGS (SHARPFIN_FLAGS | AV_OPT_FLAG_RUNTIME_PARAM)

// clang-format off
#define SHARPFIN_TEXT(name, help, field, type) \
    { name, help, SHARPFIN_OFFSET(field), AV_OPT_TYPE_##type, .flags = SHARPFIN_FLAGS }
#define SHARPFIN_BOOL(name, help, field, value) \
    { name, help, SHARPFIN_OFFSET(field), AV_OPT_TYPE_BOOL, { .i64 = (value) }, FFMIN(value, 0), 1, SHARPFIN_FLAGS }
#define SHARPFIN_FLOAT(name, help, field, value, min, max, flags) \
    { name, help, SHARPFIN_OFFSET(field), AV_OPT_TYPE_FLOAT, { .dbl = (value) }, min, max, flags }
#define SHARPFIN_CHOICE(name, help, field, value, max, group) \
    { name, help, SHARPFIN_OFFSET(field), AV_OPT_TYPE_INT, { .i64 = (value) }, FFMIN(value, 0), max, SHARPFIN_FLAGS, .unit = (group) }
#define SHARPFIN_CONST(name, help, value, group) \
    { name, help, 0, AV_OPT_TYPE_CONST, { .i64 = (value) }, 0, 0, SHARPFIN_FLAGS, .unit = (group) }

/** Up to out_color_matrix these are in scale_cuda's order. An alias takes no position only if it directly follows its twin. */
#define SHARPFIN_COMMON_OPTIONS(default_w, default_h) \
    SHARPFIN_TEXT("w", "output width, by default " default_w, w, STRING), \
    SHARPFIN_TEXT("h", "output height, by default " default_h, h, STRING), \
    SHARPFIN_CHOICE("kernel", "resampling kernel", settings.resampling.kernel, SHARPFIN_KERNEL_MKS2021, SHARPFIN_KERNEL_NB - 1, "kernel"), \
    SHARPFIN_CHOICE("interp_algo", "same as kernel", settings.resampling.kernel, SHARPFIN_KERNEL_MKS2021, SHARPFIN_KERNEL_NB - 1, "kernel"), \
        SHARPFIN_CONST("nearest",  "nearest sample",                 SHARPFIN_KERNEL_NEAREST,  "kernel"), \
        SHARPFIN_CONST("box",      "mean of the covered samples",    SHARPFIN_KERNEL_BOX,      "kernel"), \
        SHARPFIN_CONST("bilinear", "triangle",                       SHARPFIN_KERNEL_BILINEAR, "kernel"), \
        SHARPFIN_CONST("bicubic",  "cubic with B = 0",               SHARPFIN_KERNEL_BICUBIC,  "kernel"), \
        SHARPFIN_CONST("mitchell", "cubic with B = C = 1/3",         SHARPFIN_KERNEL_MITCHELL, "kernel"), \
        SHARPFIN_CONST("bspline",  "cubic B-spline",                 SHARPFIN_KERNEL_BSPLINE,  "kernel"), \
        SHARPFIN_CONST("lanczos2", "Lanczos with 2 lobes",           SHARPFIN_KERNEL_LANCZOS2, "kernel"), \
        SHARPFIN_CONST("lanczos",  "Lanczos with 3 lobes",           SHARPFIN_KERNEL_LANCZOS,  "kernel"), \
        SHARPFIN_CONST("lanczos4", "Lanczos with 4 lobes",           SHARPFIN_KERNEL_LANCZOS4, "kernel"), \
        SHARPFIN_CONST("magic",    "Magic Kernel",                   SHARPFIN_KERNEL_MAGIC,    "kernel"), \
        SHARPFIN_CONST("mks2013",  "Magic Kernel Sharp 2013",        SHARPFIN_KERNEL_MKS2013,  "kernel"), \
        SHARPFIN_CONST("mks2021",  "Magic Kernel Sharp 2021",        SHARPFIN_KERNEL_MKS2021,  "kernel"), \
        SHARPFIN_CONST("stream",   "downscale for low bitrate",       SHARPFIN_KERNEL_STREAM,   "kernel"), \
    { "format", "output pixel format", SHARPFIN_OFFSET(format), AV_OPT_TYPE_PIXEL_FMT, { .i64 = AV_PIX_FMT_NONE }, INT_MIN, INT_MAX, SHARPFIN_FLAGS }, \
    SHARPFIN_BOOL("passthrough", "pass a frame through when nothing would change", passthrough, 1), \
    SHARPFIN_BOOL("use_filters", "ignored; accepted for compatibility with scale_cuda", use_filters, -1), \
    SHARPFIN_FLOAT("param", "C of the bicubic kernel", settings.resampling.param, 0.5, 0, 2, SHARPFIN_FLAGS), \
    SHARPFIN_CHOICE("force_original_aspect_ratio", "change w or h to keep the input aspect ratio", force_original_aspect_ratio, SHARPFIN_BY_PRESET, SHARPFIN_ASPECT_INCREASE, "aspect"), \
        SHARPFIN_CONST("preset",   "disable, or for web decrease", SHARPFIN_BY_PRESET,       "aspect"), \
        SHARPFIN_CONST("disable",  "use w and h as given",         SHARPFIN_ASPECT_DISABLE,  "aspect"), \
        SHARPFIN_CONST("decrease", "fit inside w x h",             SHARPFIN_ASPECT_DECREASE, "aspect"), \
        SHARPFIN_CONST("increase", "cover w x h",                  SHARPFIN_ASPECT_INCREASE, "aspect"), \
    { "force_divisible_by", "with force_original_aspect_ratio, make the size a multiple of this", SHARPFIN_OFFSET(force_divisible_by), AV_OPT_TYPE_INT, { .i64 = 1 }, 1, 256, SHARPFIN_FLAGS }, \
    SHARPFIN_BOOL("reset_sar", "make pixels square; auto does so for preset=web", reset_sar, SHARPFIN_AUTO), \
    SHARPFIN_CHOICE("out_range", "output range", out_range, AVCOL_RANGE_UNSPECIFIED, AVCOL_RANGE_JPEG, "range"), \
        SHARPFIN_CONST("auto",    "as negotiated", AVCOL_RANGE_UNSPECIFIED, "range"), \
        SHARPFIN_CONST("limited", NULL,            AVCOL_RANGE_MPEG,        "range"), \
        SHARPFIN_CONST("tv",      NULL,            AVCOL_RANGE_MPEG,        "range"), \
        SHARPFIN_CONST("mpeg",    NULL,            AVCOL_RANGE_MPEG,        "range"), \
        SHARPFIN_CONST("full",    NULL,            AVCOL_RANGE_JPEG,        "range"), \
        SHARPFIN_CONST("pc",      NULL,            AVCOL_RANGE_JPEG,        "range"), \
        SHARPFIN_CONST("jpeg",    NULL,            AVCOL_RANGE_JPEG,        "range"), \
    SHARPFIN_CHOICE("out_color_matrix", "output YUV matrix", out_color_matrix, AVCOL_SPC_UNSPECIFIED, AVCOL_SPC_BT2020_NCL, "matrix"), \
        SHARPFIN_CONST("auto",      "as negotiated", AVCOL_SPC_UNSPECIFIED, "matrix"), \
        SHARPFIN_CONST("bt601",     NULL,            AVCOL_SPC_BT470BG,     "matrix"), \
        SHARPFIN_CONST("bt470",     NULL,            AVCOL_SPC_BT470BG,     "matrix"), \
        SHARPFIN_CONST("bt470bg",   NULL,            AVCOL_SPC_BT470BG,     "matrix"), \
        SHARPFIN_CONST("smpte170m", NULL,            AVCOL_SPC_SMPTE170M,   "matrix"), \
        SHARPFIN_CONST("bt709",     NULL,            AVCOL_SPC_BT709,       "matrix"), \
        SHARPFIN_CONST("fcc",       NULL,            AVCOL_SPC_FCC,         "matrix"), \
        SHARPFIN_CONST("smpte240m", NULL,            AVCOL_SPC_SMPTE240M,   "matrix"), \
        SHARPFIN_CONST("ycgco",     NULL,            AVCOL_SPC_YCGCO,       "matrix"), \
        SHARPFIN_CONST("bt2020",    NULL,            AVCOL_SPC_BT2020_NCL,  "matrix"), \
        SHARPFIN_CONST("bt2020nc",  NULL,            AVCOL_SPC_BT2020_NCL,  "matrix"), \
    SHARPFIN_TEXT("size", "output size, in place of w and h", size, IMAGE_SIZE), \
    SHARPFIN_TEXT("s", "same as size", size, IMAGE_SIZE), \
    SHARPFIN_CHOICE("preset", "a set of defaults", preset, SHARPFIN_PRESET_NONE, SHARPFIN_PRESET_WEB, "preset"), \
        SHARPFIN_CONST("none", "change only what is asked for",     SHARPFIN_PRESET_NONE, "preset"), \
        SHARPFIN_CONST("web",  "make any input play in a browser",  SHARPFIN_PRESET_WEB,  "preset"), \
    SHARPFIN_CHOICE("fit", "how to handle an aspect ratio mismatch", fit, SHARPFIN_BY_PRESET, SHARPFIN_FIT_CROP, "fit"), \
        SHARPFIN_CONST("preset",  "stretch, or for web treat w x h as a bounding box", SHARPFIN_BY_PRESET, "fit"), \
        SHARPFIN_CONST("stretch", "fill the frame",     SHARPFIN_FIT_STRETCH, "fit"), \
        SHARPFIN_CONST("pad",     "letterbox",           SHARPFIN_FIT_PAD,     "fit"), \
        SHARPFIN_CONST("crop",    "crop the excess",     SHARPFIN_FIT_CROP,    "fit"), \
    SHARPFIN_TEXT("background", "padding color, also used to flatten alpha", background, STRING), \
    SHARPFIN_CHOICE("rotate", "clockwise rotation in degrees: 0, 90, 180 or 270", rotate, SHARPFIN_BY_PRESET, 270, "rotate"), \
        SHARPFIN_CONST("preset", "0, or for web auto",       SHARPFIN_BY_PRESET, "rotate"), \
        SHARPFIN_CONST("auto",   "apply the display matrix", SHARPFIN_AUTO,      "rotate"), \
    SHARPFIN_BOOL("hflip", "flip horizontally, after rotate", hflip, 0), \
    SHARPFIN_BOOL("vflip", "flip vertically, after rotate", vflip, 0), \
    SHARPFIN_TEXT("crop_x", "left edge of the source rectangle", crop[0], STRING), \
    SHARPFIN_TEXT("crop_y", "top edge of the source rectangle", crop[1], STRING), \
    SHARPFIN_TEXT("crop_w", "width of the source rectangle", crop[2], STRING), \
    SHARPFIN_TEXT("crop_h", "height of the source rectangle", crop[3], STRING), \
    SHARPFIN_CHOICE("interl", "how to treat fields; 1 keeps them apart and 0 mixes them, whatever the frame's flag", interl, SHARPFIN_BY_PRESET, SHARPFIN_INTERL_FIELD_RATE, "interl"), \
        SHARPFIN_CONST("preset",      "auto, or for web deinterlace",             SHARPFIN_BY_PRESET,          "interl"), \
        SHARPFIN_CONST("auto",        "deinterlace unless the rows stay as they are", SHARPFIN_AUTO,           "interl"), \
        SHARPFIN_CONST("deinterlace", "deinterlace every flagged frame",          SHARPFIN_INTERL_DEINTERLACE, "interl"), \
        SHARPFIN_CONST("field",       "deinterlace into one frame for each field", SHARPFIN_INTERL_FIELD_RATE,  "interl"), \
        SHARPFIN_CONST("false",       NULL,                                       SHARPFIN_INTERL_FRAMES,      "interl"), \
        SHARPFIN_CONST("true",        NULL,                                       SHARPFIN_INTERL_FIELDS,      "interl"), \
    SHARPFIN_FLOAT("sharpen", "amount of unsharp mask", sharpen, 0, 0, 5, SHARPFIN_RUNTIME_FLAGS), \
    SHARPFIN_FLOAT("sigma", "blur of the unsharp mask, in output pixels", sigma, 1.5, 0.3, SHARPFIN_MAX_BLUR_RADIUS / 2.0, SHARPFIN_RUNTIME_FLAGS), \
    SHARPFIN_FLOAT("threshold", "detail that is not sharpened, in 8-bit codes", threshold, 0, 0, 255, SHARPFIN_RUNTIME_FLAGS), \
    SHARPFIN_CHOICE("dither", "dither the final rounding", settings.dither, SHARPFIN_DITHER_AUTO, SHARPFIN_DITHER_AUTO, "dither"), \
        SHARPFIN_CONST("auto",    "when the depth falls, or after deband", SHARPFIN_DITHER_AUTO,    "dither"), \
        SHARPFIN_CONST("none",    "round to nearest",     SHARPFIN_DITHER_NONE,    "dither"), \
        SHARPFIN_CONST("ordered", "8x8 Bayer pattern",    SHARPFIN_DITHER_ORDERED, "dither"), \
    SHARPFIN_CHOICE("out_chroma_loc", "output chroma siting", out_chroma_loc, AVCHROMA_LOC_UNSPECIFIED, AVCHROMA_LOC_NB - 1, "siting"), \
        SHARPFIN_CONST("auto",       "the input's, or left for new chroma", AVCHROMA_LOC_UNSPECIFIED, "siting"), \
        SHARPFIN_CONST("left",       NULL,          AVCHROMA_LOC_LEFT,        "siting"), \
        SHARPFIN_CONST("center",     NULL,          AVCHROMA_LOC_CENTER,      "siting"), \
        SHARPFIN_CONST("topleft",    NULL,          AVCHROMA_LOC_TOPLEFT,     "siting"), \
        SHARPFIN_CONST("top",        NULL,          AVCHROMA_LOC_TOP,         "siting"), \
        SHARPFIN_CONST("bottomleft", NULL,          AVCHROMA_LOC_BOTTOMLEFT,  "siting"), \
        SHARPFIN_CONST("bottom",     NULL,          AVCHROMA_LOC_BOTTOM,      "siting"), \
    SHARPFIN_CHOICE("out_primaries", "output primaries", out_primaries, AVCOL_PRI_UNSPECIFIED, AVCOL_PRI_NB - 1, "primaries"), \
        SHARPFIN_CONST("auto",      NULL, AVCOL_PRI_UNSPECIFIED, "primaries"), \
        SHARPFIN_CONST("bt709",     NULL, AVCOL_PRI_BT709,       "primaries"), \
        SHARPFIN_CONST("bt470m",    NULL, AVCOL_PRI_BT470M,      "primaries"), \
        SHARPFIN_CONST("bt470bg",   NULL, AVCOL_PRI_BT470BG,     "primaries"), \
        SHARPFIN_CONST("smpte170m", NULL, AVCOL_PRI_SMPTE170M,   "primaries"), \
        SHARPFIN_CONST("smpte240m", NULL, AVCOL_PRI_SMPTE240M,   "primaries"), \
        SHARPFIN_CONST("film",      NULL, AVCOL_PRI_FILM,        "primaries"), \
        SHARPFIN_CONST("bt2020",    NULL, AVCOL_PRI_BT2020,      "primaries"), \
        SHARPFIN_CONST("smpte428",  NULL, AVCOL_PRI_SMPTE428,    "primaries"), \
        SHARPFIN_CONST("smpte431",  NULL, AVCOL_PRI_SMPTE431,    "primaries"), \
        SHARPFIN_CONST("smpte432",  NULL, AVCOL_PRI_SMPTE432,    "primaries"), \
        SHARPFIN_CONST("jedec-p22", NULL, AVCOL_PRI_JEDEC_P22,   "primaries"), \
        SHARPFIN_CONST("ebu3213",   NULL, AVCOL_PRI_EBU3213,     "primaries"), \
    SHARPFIN_CHOICE("out_transfer", "output transfer curve", out_transfer, AVCOL_TRC_UNSPECIFIED, AVCOL_TRC_NB - 1, "transfer"), \
        SHARPFIN_CONST("auto",         NULL, AVCOL_TRC_UNSPECIFIED,  "transfer"), \
        SHARPFIN_CONST("bt709",        NULL, AVCOL_TRC_BT709,        "transfer"), \
        SHARPFIN_CONST("bt470m",       NULL, AVCOL_TRC_GAMMA22,      "transfer"), \
        SHARPFIN_CONST("gamma22",      NULL, AVCOL_TRC_GAMMA22,      "transfer"), \
        SHARPFIN_CONST("bt470bg",      NULL, AVCOL_TRC_GAMMA28,      "transfer"), \
        SHARPFIN_CONST("gamma28",      NULL, AVCOL_TRC_GAMMA28,      "transfer"), \
        SHARPFIN_CONST("smpte170m",    NULL, AVCOL_TRC_SMPTE170M,    "transfer"), \
        SHARPFIN_CONST("smpte240m",    NULL, AVCOL_TRC_SMPTE240M,    "transfer"), \
        SHARPFIN_CONST("linear",       NULL, AVCOL_TRC_LINEAR,       "transfer"), \
        SHARPFIN_CONST("log100",       NULL, AVCOL_TRC_LOG,          "transfer"), \
        SHARPFIN_CONST("log316",       NULL, AVCOL_TRC_LOG_SQRT,     "transfer"), \
        SHARPFIN_CONST("iec61966-2-1", NULL, AVCOL_TRC_IEC61966_2_1, "transfer"), \
        SHARPFIN_CONST("srgb",         NULL, AVCOL_TRC_IEC61966_2_1, "transfer"), \
        SHARPFIN_CONST("iec61966-2-4", NULL, AVCOL_TRC_IEC61966_2_4, "transfer"), \
        SHARPFIN_CONST("xvycc",        NULL, AVCOL_TRC_IEC61966_2_4, "transfer"), \
        SHARPFIN_CONST("bt1361e",      NULL, AVCOL_TRC_BT1361_ECG,   "transfer"), \
        SHARPFIN_CONST("bt2020-10",    NULL, AVCOL_TRC_BT2020_10,    "transfer"), \
        SHARPFIN_CONST("bt2020-12",    NULL, AVCOL_TRC_BT2020_12,    "transfer"), \
        SHARPFIN_CONST("smpte2084",    NULL, AVCOL_TRC_SMPTE2084,    "transfer"), \
        SHARPFIN_CONST("smpte428",     NULL, AVCOL_TRC_SMPTE428,     "transfer"), \
        SHARPFIN_CONST("arib-std-b67", NULL, AVCOL_TRC_ARIB_STD_B67, "transfer"), \
    SHARPFIN_CHOICE("tonemap", "curve that maps HDR to SDR", tonemap, SHARPFIN_BY_PRESET, SHARPFIN_TONE_BT2390, "tonemap"), \
        SHARPFIN_CONST("preset", "auto, or for web spline",                SHARPFIN_BY_PRESET,   "tonemap"), \
        SHARPFIN_CONST("auto",   "spline when the output cannot hold HDR", SHARPFIN_AUTO,        "tonemap"), \
        SHARPFIN_CONST("off",    "leave HDR as it is",                     SHARPFIN_TONE_NONE,   "tonemap"), \
        SHARPFIN_CONST("spline", "keeps contrast and highlights",          SHARPFIN_TONE_SPLINE, "tonemap"), \
        SHARPFIN_CONST("bt2390", "brighter, from ITU-R BT.2390",           SHARPFIN_TONE_BT2390, "tonemap"), \
    SHARPFIN_FLOAT("peak", "source peak luminance in nits; 0 takes it from the frame", peak, 0, 0, 10000, SHARPFIN_RUNTIME_FLAGS), \
    SHARPFIN_FLOAT("deband", "smooth steps below this many 8-bit codes in flat areas", deband, 0, 0, 8, SHARPFIN_FLAGS), \
    SHARPFIN_TEXT("lut", "path of a 3D .cube file to apply to the output", lut_path, STRING), \
    SHARPFIN_BOOL("upscale", "allow a picture larger than its source", upscale, 1)
// clang-format on

#endif /* AVFILTER_SHARPFIN_FILTER_OPTIONS_H */
