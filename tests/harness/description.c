/*
 * Reads the "key=value:key=value" strings that describe test cases.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/harness/description.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void description_reject(const char *what, const char *value)
{
    fprintf(stderr, "Bad %s in a test description: '%s'\n", what, value);
    exit(2);
}

AVDictionary *description_parse(const char *text)
{
    AVDictionary *description = NULL;

    if (av_dict_parse_string(&description, text, "=", ":", 0) < 0)
        description_reject("syntax", text);
    return description;
}

const char *description_text(const AVDictionary *description, const char *key, const char *fallback)
{
    const AVDictionaryEntry *entry = av_dict_get(description, key, NULL, 0);

    return entry ? entry->value : fallback;
}

double description_number(const AVDictionary *description, const char *key, double fallback)
{
    const char *text = description_text(description, key, NULL);
    char *end;
    double number;

    if (!text)
        return fallback;
    number = strtod(text, &end);
    if (*end)
        description_reject(key, text);
    return number;
}

int description_choice(const AVDictionary *description, const char *key, const char *const *names, int count,
                       int fallback)
{
    const char *text = description_text(description, key, names[fallback]);

    for (int i = 0; i < count; i++)
        if (!strcmp(text, names[i]))
            return i;
    description_reject(key, text);
}

int description_tag(const AVDictionary *description, const char *key, int (*from_name)(const char *),
                    int fallback)
{
    const char *text = description_text(description, key, NULL);
    int tag = text ? from_name(text) : fallback;

    if (tag < 0)
        description_reject(key, text);
    return tag;
}
