/* Classes of characters that no locale changes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Unlike strchr(), this never finds the NUL. */
static inline bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool is_word_start(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           character == '_';
}

static inline bool is_word_part(char character)
{
    return is_word_start(character) || is_digit(character);
}

static inline bool is_space(char character)
{
    return character == ' ' || character == '\t' || character == '\n';
}

static inline bool is_control(char character)
{
    return (unsigned char)character < ' ' || character == 0x7f;
}

static inline size_t word_length(const char *text)
{
    size_t length = 0;
    while (is_word_part(text[length]))
        length++;
    return length;
}

static inline bool is_identifier(const char *text)
{
    return is_word_start(*text) && !text[word_length(text)];
}

static inline bool has_control(const char *text)
{
    while (*text && !is_control(*text))
        text++;
    return *text;
}
