#include "client/scene/volumes/gmsh_input.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/text/words.h"
#include "server/base/memory.h"

void cz_gmsh_fail(cz_gmsh_input *input, cz_status status, const char *format, ...)
{
    if (input->status != CZ_OK) {
        return;
    }
    char reason[sizeof input->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    input->status = input->is_binary ? cz_fail(input->error, status, "%s, at byte %td: %s", input->file,
                                               input->at - input->start, reason)
                                     : cz_fail(input->error, status, "%s:%" PRIu64 ": %s", input->file,
                                               input->line, reason);
}

static void refuse_end(cz_gmsh_input *input)
{
    cz_gmsh_fail(input, CZ_ERROR_INVALID, "the file is cut off, in its section %s",
                 cz_text_quote(input->section).text);
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static void pass_one(cz_gmsh_input *input)
{
    const char *at = input->at++;
    input->line += *at == '\n' || (*at == '\r' && (input->at == input->end || at[1] != '\n'));
}

bool cz_gmsh_word(cz_gmsh_input *input)
{
    while (input->at < input->end && is_space(*input->at)) {
        pass_one(input);
    }
    size_t size = 0;
    for (; input->status == CZ_OK && input->at < input->end && !is_space(*input->at); input->at++) {
        /* What is left of a word that is too long, or has a NUL, must not pass for a number. */
        bool fits = size + 1 < sizeof input->word;
        input->word[fits ? size++ : size - 1] = (char)(fits && *input->at ? *input->at : '?');
    }
    input->word[size] = '\0';
    return size > 0;
}

static void take_bytes(cz_gmsh_input *input, void *value, size_t size)
{
    if ((size_t)(input->end - input->at) < size) {
        refuse_end(input);
    }
    if (input->status == CZ_OK) {
        memcpy(value, input->at, size);
        input->at += size;
    }
}

/* A value never ends the file, so one that does may have lost digits. */
static double take_text(cz_gmsh_input *input, const char *what, double least, double most, bool whole)
{
    double value = 0;
    if (!cz_gmsh_word(input) || input->at == input->end) {
        refuse_end(input);
    } else if (!cz_text_to_number(input->word, &value) || !(value >= least && value <= most) ||
               (whole && value != floor(value))) {
        cz_gmsh_fail(input, CZ_ERROR_INVALID, "expected %s, not %s", what, cz_text_quote(input->word).text);
    }
    return input->status == CZ_OK ? value : 0;
}

int32_t cz_gmsh_int(cz_gmsh_input *input, const char *what)
{
    int32_t value = 0;
    if (!input->in_binary) {
        return (int32_t)take_text(input, what, INT32_MIN, INT32_MAX, true);
    }
    take_bytes(input, &value, sizeof value);
    return value;
}

uint64_t cz_gmsh_size(cz_gmsh_input *input, const char *what)
{
    uint64_t value = 0;
    if (!input->in_binary) {
        return (uint64_t)take_text(input, what, 0, (double)CZ_ID_MAX, true);
    }
    take_bytes(input, &value, sizeof value);
    return value;
}

double cz_gmsh_number(cz_gmsh_input *input)
{
    double value = 0;
    if (!input->in_binary) {
        return take_text(input, "a number", -INFINITY, INFINITY, false);
    }
    take_bytes(input, &value, sizeof value);
    return value;
}

void cz_gmsh_begin_values(cz_gmsh_input *input)
{
    for (bool ended = !input->is_binary; !ended && input->at < input->end;) {
        ended = *input->at++ == '\n';
    }
    input->in_binary = input->is_binary;
}

void cz_gmsh_end_section(cz_gmsh_input *input, bool skipped)
{
    char last[sizeof "$End" + sizeof input->section];
    snprintf(last, sizeof last, "$End%s", input->section);
    const char *found =
        skipped ? memmem(input->at, (size_t)(input->end - input->at), last, strlen(last)) : NULL;
    while (skipped && input->at < (found ? found : input->end)) {
        pass_one(input);
    }
    bool more = cz_gmsh_word(input);
    if (strcmp(input->word, last) != 0 && (!more || input->at == input->end)) {
        refuse_end(input);
    } else if (strcmp(input->word, last) != 0) {
        cz_gmsh_fail(input, CZ_ERROR_INVALID,
                     "expected %s after as many entries as the section says it has, not %s",
                     cz_text_quote(last).text, cz_text_quote(input->word).text);
    }
    input->in_binary = false;
    input->section[0] = '\0';
}
