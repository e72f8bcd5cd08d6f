#include "source.h"

#include <stdlib.h>

#include "base/file.h"
#include "device/program_tree.h"

extern const char embedded_ktune_kernel_h[];

bool source_compile(const struct backend *backend, struct compiler *compiler, struct source source,
                    struct strbuf *binary, struct strbuf *log, struct error *error)
{
    struct program_file files[] = {{"user.src", source.text},
                                   {"ktune_kernel.h", embedded_ktune_kernel_h},
                                   {"body.src", source.header ? source.header : ""}};
    struct program program = {
        .defines = source.defines ? source.defines : "",
        .files = files,
        .file_count = COUNT_OF(files),
        .folders = &(const char *){"."},
        .folder_count = 1,
        .options = &source.option,
        .option_count = source.option != NULL,
        .entries = &source.entry,
        .entry_count = 1,
        .symbols = source.symbols,
        .arch = source.arch ? source.arch : "",
    };
    while (program.symbol_count < COUNT_OF(source.symbols) && source.symbols[program.symbol_count])
        program.symbol_count++;
    strbuf_set_length(binary, 0);
    strbuf_set_length(log, 0);
    char scratch[] = "/tmp/ktune-test-XXXXXX";
    bool ok = mkdtemp(scratch) &&
              program_tree_compile(backend, compiler, &program, scratch, binary, log, error);
    folder_remove(scratch);
    return ok;
}
