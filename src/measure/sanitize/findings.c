#include "measure/sanitize/findings.h"

#include <string.h>

#include "device/program.h"

enum { ENTRY_LINES = 12 };

static enum sanitizer_meaning meaning_of(const struct sanitizer_tool *tool, const char *entry)
{
    for (const struct sanitizer_sign *sign = tool->signs; sign->text; sign++)
        if (strstr(entry, sign->text) && (!sign->also || strstr(entry, sign->also)))
            return sign->meaning;
    return *entry ? MEANS_TROUBLE : MEANS_NOTHING;
}

static void end_entry(struct findings *findings)
{
    const char *entry = strbuf_text(&findings->entry), *proof = findings->tool->proof;
    enum sanitizer_meaning meaning = meaning_of(findings->tool, entry);
    findings->has_proof |= !proof || strstr(entry, proof);
    if (findings->meaning == MEANS_NOTHING)
        findings->meaning = meaning;
    bool counts = means_fault(findings->meaning) ? means_fault(meaning) : meaning != MEANS_NOTHING;
    if (counts && !findings_are_full(findings)) {
        if (findings->count++)
            strbuf_putc(&findings->text, '\n');
        program_put_labels(&findings->text, findings_are_full(findings) ? "(and more)" : entry);
    }
    strbuf_set_length(&findings->entry, 0);
    findings->entry_lines = 0;
}

/* Drops the prefix and blank lines, and indents all tools' lines alike. */
static void end_line(struct findings *findings)
{
    const char *line = strbuf_text(&findings->line);
    for (const char *prefix = findings->tool->log_prefix; *line && *line == *prefix; prefix++)
        line++;
    const char *text = line + strspn(line, " \t");
    if (*text && text == line)
        end_entry(findings);
    if (*text && findings->entry_lines++ < ENTRY_LINES)
        strbuf_printf(&findings->entry, "%s%s", findings->entry.length ? "\n    " : "", text);
    strbuf_set_length(&findings->line, 0);
}

void findings_add(struct findings *findings, const char *bytes, size_t size)
{
    for (size_t k = 0; k < size; k++)
        if (bytes[k] == '\n')
            end_line(findings);
        else
            strbuf_putc(&findings->line, bytes[k]);
}

void findings_finish(struct findings *findings)
{
    end_line(findings);
    end_entry(findings);
}

void findings_release(struct findings *findings)
{
    strbuf_release(&findings->text);
    strbuf_release(&findings->line);
    strbuf_release(&findings->entry);
}
