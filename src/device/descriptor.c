#include "device/descriptor.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define DECLARE(NAME, name) extern const struct backend_descriptor name##_descriptor;
ALL_BACKENDS(DECLARE)

#define ADDRESS(NAME, name) &name##_descriptor,
static const struct backend_descriptor *const DESCRIPTORS[] = {ALL_BACKENDS(ADDRESS)};

const struct backend_descriptor *backend_describe(enum backend_kind backend)
{
    return DESCRIPTORS[backend];
}

const char *backend_name(enum backend_kind backend)
{
    return DESCRIPTORS[backend]->name;
}

bool backend_from_name(const char *name, enum backend_kind *backend)
{
    for (int k = 0; k < BACKEND_COUNT; k++)
        if (strcasecmp(name, DESCRIPTORS[k]->name) == 0) {
            *backend = (enum backend_kind)k;
            return true;
        }
    return false;
}

const struct language *backend_language_named(enum backend_kind backend, const char *name)
{
    const struct language *const *language = DESCRIPTORS[backend]->languages;
    while (*language && strcasecmp(name, (*language)->name) != 0)
        language++;
    return *language;
}

const struct language *backend_language_of_file(enum backend_kind backend, const char *path)
{
    const char *ending = strrchr(path, '.');
    for (const struct language *const *at = DESCRIPTORS[backend]->languages; ending && *at; at++)
        for (const char *const *known = (*at)->endings; *known; known++)
            if (strcasecmp(ending, *known) == 0)
                return *at;
    return NULL;
}

const struct language *language_named(const char *name, enum backend_kind *backend)
{
    const struct language *language = NULL;
    for (enum backend_kind k = 0; !language && k < BACKEND_COUNT; k++)
        if ((language = backend_language_named(k, name)))
            *backend = k;
    return language;
}

static bool serves(enum backend_kind backend, bool is_host)
{
    return DESCRIPTORS[backend]->calls != (is_host ? CALLS_NONE : CALLS_ONLY);
}

static const struct language *find_by_ending(const char *path, bool is_host,
                                             enum backend_kind *backend)
{
    const struct language *language = NULL;
    for (enum backend_kind k = 0; !language && k < BACKEND_COUNT; k++)
        if (serves(k, is_host) && (language = backend_language_of_file(k, path)))
            *backend = k;
    return language;
}

const struct language *language_of_file(const char *path, enum backend_kind *backend)
{
    return find_by_ending(path, false, backend);
}

const struct language *host_language_of_file(const char *path, enum backend_kind *backend)
{
    return find_by_ending(path, true, backend);
}

/* The " or " before the word that was last until now becomes ", ". */
static void add_word(struct alternatives *list, const char *word)
{
    char *joint = strstr(list->text, " or ");
    if (joint) {
        joint[0] = ',';
        memmove(joint + 1, joint + strlen(" or"), strlen(joint + strlen(" or")) + 1);
    }
    size_t length = strlen(list->text);
    snprintf(list->text + length, sizeof list->text - length, "%s%s", length ? " or " : "", word);
}

static struct alternatives list_names(unsigned features, const char *one_more)
{
    struct alternatives list = {""};
    for (int k = 0; k < BACKEND_COUNT; k++)
        if (!DESCRIPTORS[k]->is_for_tests && (DESCRIPTORS[k]->features & features) == features)
            add_word(&list, DESCRIPTORS[k]->name);
    if (one_more)
        add_word(&list, one_more);
    return list;
}

struct alternatives backend_names(const char *one_more)
{
    return list_names(0, one_more);
}

struct alternatives backend_names_with(enum feature feature)
{
    return list_names(feature, NULL);
}

struct alternatives backend_titles(void)
{
    struct alternatives list = {""};
    for (int k = 0; k < BACKEND_COUNT; k++)
        if (!DESCRIPTORS[k]->is_for_tests)
            add_word(&list, DESCRIPTORS[k]->title);
    return list;
}

static struct alternatives list_endings(bool is_host)
{
    struct alternatives list = {""};
    for (int k = 0; k < BACKEND_COUNT; k++) {
        if (DESCRIPTORS[k]->is_for_tests || !serves((enum backend_kind)k, is_host))
            continue;
        for (const struct language *const *at = DESCRIPTORS[k]->languages; *at; at++)
            for (const char *const *ending = (*at)->endings; *ending; ending++)
                add_word(&list, *ending);
    }
    return list;
}

struct alternatives backend_endings(void)
{
    return list_endings(false);
}

struct alternatives backend_host_endings(void)
{
    return list_endings(true);
}
