#include "device/host/call.h"

#include "base/data/element.h"

static bool fits_every_lane(struct element declared, const struct type *type)
{
    for (size_t k = 0; k < type->lane_count; k++)
        if (!element_takes_number(declared, &type->lanes[k]))
            return false;
    return true;
}

void call_describe_argument(struct call_argument *argument, const char *name,
                            const struct type *type, unsigned rank, bool is_reinterpreted)
{
    memset(argument, 0, sizeof *argument); /* its padding is hashed too */
    argument->name = name;
    struct call_type *described = &argument->type;
    described->size = type->size;
    described->width = (unsigned)type->lane_count;
    described->number = type->lanes[0].number;
    described->rank = rank;
    described->is_struct = type->is_struct;
    described->is_complex = type_is_complex(type);
    described->is_boolean = type->lanes[0].is_boolean;
    described->is_reinterpreted = is_reinterpreted;
    for (int code = 0; code <= CALL_BOOLEAN; code++) {
        struct element declared = {.width = 1, .is_boolean = code == CALL_BOOLEAN};
        declared.number = declared.is_boolean ? NUMBER_UINT8 : (enum number)code;
        described->fits |= fits_every_lane(declared, type) ? CALL_FITS(code) : 0;
    }
}

static void print_argument(struct strbuf *out, const struct call_argument *argument)
{
    const struct call_type *type = &argument->type;
    if (type->is_complex)
        strbuf_printf(out, "complex%zu", 8 * type->size);
    else
        element_print(out, (struct element){type->size, type->is_struct ? 0 : type->width,
                                            type->number, type->is_boolean});
    strbuf_printf(out, " %s%s", type->rank ? "*" : "", argument->name);
}

void call_print(struct strbuf *out, const struct call *call)
{
    strbuf_printf(out, "%s(", call->function);
    for (size_t k = 0; k < call->argument_count; k++) {
        strbuf_puts(out, k ? ", " : "");
        print_argument(out, &call->arguments[k]);
    }
    strbuf_putc(out, ')');
}

/* Within one program, the names and the types tell the calls apart. */
struct call_symbol call_symbol(const struct call *call)
{
    struct strbuf text = {0};
    call_print(&text, call);
    struct call_symbol symbol = {CALL_SYMBOL_PREFIX};
    hash_to_hex(hash_of(text.data, text.length), symbol.text + strlen(CALL_SYMBOL_PREFIX));
    strbuf_release(&text);
    return symbol;
}
