/*
 * Finds a model's text: built in, or in a file.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "libavformat/os_support.h" // on Windows, a stat() that takes UTF-8
#include "libavutil/error.h"
#include "libavutil/file_open.h"
#include "libavutil/intreadwrite.h"
#include "libavutil/log.h"
#include "libavutil/macros.h"
#include "libavutil/mem.h"
#include "libavutil/thread.h"

#include "libavfilter/cunny/model.h"
#include "libavfilter/cunny/onnx/onnx.h"

constexpr int MAX_ONNX_MIB = 64;
constexpr int MAX_SHADER_MIB = 16;
constexpr size_t SIGNATURE_SIZE = 16; ///< enough to identify a format

static const uint8_t fast[] = {
#embed "models/fast.glsl"
};
static const uint8_t balanced[] = {
#embed "models/balanced.glsl"
};
static const uint8_t best[] = {
#embed "models/best.glsl"
};
static const uint8_t chroma_center[] = {
#embed "models/chroma_center.glsl"
};
static const uint8_t chroma_left[] = {
#embed "models/chroma_left.glsl"
};
static const uint8_t chroma_topleft[] = {
#embed "models/chroma_topleft.glsl"
};

typedef struct BuiltIn {
    const char *name;
    const uint8_t *text;
    size_t size;
} BuiltIn;

#define BUILT_IN(name) { #name, name, sizeof(name) }

typedef struct ModelFile {
    char *path;
    uint8_t *text;
    size_t size;
} ModelFile;

/*
 * The ffmpeg command makes its filters anew when a stream changes size, by which time a model's file may be
 * gone. So the process keeps the files that it last loaded, newest first.
 */
static ModelFile recent[16];
static AVMutex recent_lock = AV_MUTEX_INITIALIZER;

static void file_free(ModelFile *file)
{
    av_freep(&file->path);
    av_freep(&file->text);
}

/* The place of a path in recent, or else the last place. */
static size_t find_recent(const char *path)
{
    size_t i = 0;

    while (i + 1 < FF_ARRAY_ELEMS(recent) && (!recent[i].path || strcmp(recent[i].path, path) != 0))
        i++;
    return i;
}

/* Takes over the file's memory. */
static void remember(const ModelFile *file)
{
    size_t i;

    ff_mutex_lock(&recent_lock);
    i = find_recent(file->path);
    file_free(&recent[i]);
    memmove(recent + 1, recent, i * sizeof(*recent));
    recent[0] = *file;
    ff_mutex_unlock(&recent_lock);
}

/* Returns read_error if the path is not a recent one. */
static int recall(ModelFile *file, int read_error)
{
    const ModelFile *found;
    int ret = read_error;

    ff_mutex_lock(&recent_lock);
    found = &recent[find_recent(file->path)];
    if (found->path && !strcmp(found->path, file->path)) {
        av_free(file->text);
        file->text = av_memdup(found->text, found->size);
        file->size = found->size;
        ret = file->text ? 0 : AVERROR(ENOMEM);
    }
    ff_mutex_unlock(&recent_lock);
    return ret;
}

/* The name of a training checkpoint's format, or NULL. */
static const char *identify_checkpoint(const ModelFile *file)
{
    if (file->size < SIGNATURE_SIZE)
        return NULL;
    /* A ZIP archive, or in older files a bare pickle. */
    if (!memcmp(file->text, "PK\3\4", 4) || !memcmp(file->text, "\x80\2", 2))
        return "PyTorch checkpoint (.pth)";
    /* A 64-bit length, and then JSON. */
    return !AV_RL32(file->text + 4) && file->text[8] == '{' ? "safetensors file" : NULL;
}

static int read_text(ModelFile *file, size_t size)
{
    FILE *stream = avpriv_fopen_utf8(file->path, "rb");
    int ret = AVERROR(ENOMEM);

    if (!stream)
        return AVERROR(errno);
    av_free(file->text);
    if ((file->text = av_malloc(size + 1))) {
        file->size = fread(file->text, 1, size, stream);
        ret = ferror(stream) ? AVERROR(errno) : 0;
    }
    fclose(stream);
    return ret;
}

static int refuse(void *log_ctx, int error, const char *path, const char *cause, const char *detail)
{
    av_log(
        log_ctx, AV_LOG_ERROR,
        "Model '%s' %s%s. Give fast, balanced, best or a file that holds an ONNX model or a CuNNy shader.\n",
        path, cause, detail);
    return error;
}

/* file holds the signature of a file of size bytes. */
static int check_format(const ModelFile *file, int64_t size, void *log_ctx)
{
    const char *checkpoint = identify_checkpoint(file);

    if (checkpoint)
        av_log(log_ctx, AV_LOG_ERROR,
               "Model '%s' is a %s. Convert it to ONNX with: python3 -m models.convert FILE\n", file->path,
               checkpoint);
    else if (size > (ff_cunny_onnx_probe(file->text, file->size) ? MAX_ONNX_MIB : MAX_SHADER_MIB) << 20)
        av_log(log_ctx, AV_LOG_ERROR,
               "Model '%s' is over the limit of %d MiB for ONNX, or %d MiB for a shader.\n", file->path,
               MAX_ONNX_MIB, MAX_SHADER_MIB);
    else
        return 0;
    return AVERROR_INVALIDDATA;
}

static int read_file(ModelFile *file, void *log_ctx)
{
    const char *path = file->path;
    struct stat status;
    int error, ret;

    /* A pipe could block for ever, and cannot be read again for the next graph. */
    if (stat(path, &status) < 0)
        error = AVERROR(errno);
    else if (!S_ISREG(status.st_mode))
        return refuse(log_ctx, AVERROR(EINVAL), path, "is ",
                      S_ISFIFO(status.st_mode)  ? "a pipe"
                      : S_ISDIR(status.st_mode) ? "a folder"
                                                : "not a regular file");
    else
        error = read_text(file, SIGNATURE_SIZE);
    if (error >= 0 && (ret = check_format(file, status.st_size, log_ctx)) < 0)
        return ret;
    if (error >= 0 && (error = read_text(file, status.st_size)) >= 0)
        return 0;

    if ((ret = recall(file, error)) < 0)
        return refuse(log_ctx, ret, path, "cannot be read: ", av_err2str(ret));
    av_log(log_ctx, AV_LOG_WARNING, "Model '%s' can no longer be read (%s), so it is used as it last was.\n",
           path, av_err2str(error));
    return 0;
}

static int parse_file(CunnyModel *model, const ModelFile *file, void *log_ctx)
{
    if (!ff_cunny_onnx_probe(file->text, file->size))
        return ff_cunny_model_read(model, file->text, file->size, file->path, log_ctx);

    const int ret = ff_cunny_onnx_read(&model->graph, file->text, file->size, file->path, log_ctx);
    model->is_onnx = ret >= 0;
    model->planes = ret < 0 ? 0 : model->graph.nodes->channel_count;
    return ret;
}

static int load_file(CunnyModel *model, const char *path, void *log_ctx)
{
    ModelFile file = { .path = av_strdup(path) };
    int ret = file.path ? read_file(&file, log_ctx) : AVERROR(ENOMEM);

    if (ret >= 0)
        ret = parse_file(model, &file, log_ctx);
    if (ret >= 0)
        remember(&file);
    else
        file_free(&file);
    return ret;
}

static int load_built_in(CunnyModel *model, const BuiltIn *built_in, void *log_ctx)
{
    const int ret = ff_cunny_model_read(model, built_in->text, built_in->size, built_in->name, log_ctx);

    model->is_built_in = ret >= 0;
    return ret;
}

int ff_cunny_model_load(CunnyModel *model, const char *name, void *log_ctx)
{
    static const BuiltIn named[] = { BUILT_IN(fast), BUILT_IN(balanced), BUILT_IN(best) };

    *model = (CunnyModel){ 0 };
    for (size_t i = 0; i < FF_ARRAY_ELEMS(named); i++)
        if (!strcmp(name, named[i].name))
            return load_built_in(model, &named[i], log_ctx);
    return load_file(model, name, log_ctx);
}

int ff_cunny_chroma_model_load(CunnyModel *model, int cosited_axes, void *log_ctx)
{
    static const BuiltIn sited[] = { BUILT_IN(chroma_center), BUILT_IN(chroma_left),
                                     BUILT_IN(chroma_topleft) };

    return load_built_in(model, &sited[cosited_axes], log_ctx);
}
