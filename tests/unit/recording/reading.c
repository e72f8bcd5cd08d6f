#include "reading.h"

#include <math.h>

#define ZLIB_CONST
#include <zlib.h>

#include "store/encode.h"
#include "store/recording/read.h"
#include "unit/testing.h"

enum { EXPANDED_LIMIT = 1 << 20 };

static void describe_row(struct strbuf *out, const struct recording *recording, size_t index)
{
    const struct recorded *row = &recording->rows[index];
    for (size_t k = 0; k < recording->axis_count; k++) {
        const struct axis *axis = &recording->axes[k];
        strbuf_printf(out, "%s=", axis->name);
        value_print_literal(out,
                            axis->values[recording->configs[index * recording->axis_count + k]]);
        strbuf_putc(out, ' ');
    }
    strbuf_puts(out, status_name(row->status));
    if (!isnan(row->time_ms))
        strbuf_printf(out, " %.9g", row->time_ms);
    if (row->sample_count)
        strbuf_printf(out, " samples=%zu", row->sample_count);
    if (!isnan(row->compile_ms))
        strbuf_printf(out, " compile=%.9g", row->compile_ms);
    if (json_object_size(row->metrics)) {
        strbuf_putc(out, ' ');
        encode_json(out, row->metrics);
    }
    if (row->message)
        strbuf_printf(out, " (%s)", row->message);
    strbuf_putc(out, '\n');
}

static void describe_recording(struct strbuf *out, const struct recording *recording)
{
    if (recording->name || recording->device || json_object_size(recording->problem)) {
        strbuf_printf(out, "[%s|%s|", recording->name ? recording->name : "",
                      recording->device ? recording->device : "");
        encode_json(out, recording->problem);
        strbuf_puts(out, "]\n");
    }
    for (size_t k = 0; k < recording->row_count; k++)
        describe_row(out, recording, k);
}

char *reading_describe(const char *bytes, size_t size)
{
    struct recording_file file = {0};
    struct strbuf out = {0};
    struct error error;
    if (recording_parse(bytes, size, EXPANDED_LIMIT, &file, &error)) {
        for (size_t k = 0; k < file.count; k++)
            describe_recording(&out, file.recordings[k]);
        for (size_t k = 0; k < file.warning_count; k++)
            strbuf_printf(&out, "! %s\n", file.warnings[k]);
    } else {
        strbuf_printf(&out, "error: %s", error.message);
    }
    recording_file_release(&file);
    return strbuf_detach(&out);
}

void assert_reads_as(const char *text, const char *expected)
{
    char *described = reading_describe(text, strlen(text));
    require(strcmp(described, expected) == 0, "\n%s\nreads as\n%s\nand not as\n%s", text, described,
            expected);
    free(described);
}

void assert_refused(const char *text, const char *part_of_message)
{
    char *described = reading_describe(text, strlen(text));
    assert_contains(described, "error: ");
    assert_contains(described, part_of_message);
    free(described);
}

void reading_gzip(const char *text, struct strbuf *out)
{
    enum { GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (const Bytef *)text, .avail_in = (uInt)strlen(text)};
    assert_int_equal(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_HEADER,
                                  MEMORY_LEVEL, Z_DEFAULT_STRATEGY),
                     Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    stream.next_out = (Bytef *)strbuf_reserve(out, stream.avail_out);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    strbuf_set_length(out, out->length + stream.total_out);
    deflateEnd(&stream);
}
