#include "base/data/element.h"

/* A code has four bits for the number, and five for the width. */
enum { NUMBER_CODES = 16, BOOLEAN_CODE = NUMBER_CODES - 1 };
_Static_assert((int)NUMBER_COUNT <= BOOLEAN_CODE, "a number has no code");

uint64_t element_to_code(struct element element)
{
    return element.size * ELEMENT_CODE_UNIT + (uint64_t)element.width * NUMBER_CODES +
           (element.is_boolean ? BOOLEAN_CODE : (unsigned)element.number);
}

struct element element_from_code(uint64_t code)
{
    unsigned number = code % NUMBER_CODES;
    return (struct element){
        .size = code / ELEMENT_CODE_UNIT,
        .width = code % ELEMENT_CODE_UNIT / NUMBER_CODES,
        .number = number < NUMBER_COUNT ? (enum number)number : NUMBER_UINT8,
        .is_boolean = number == BOOLEAN_CODE,
    };
}

void element_print(struct strbuf *out, struct element element)
{
    if (!element.width)
        strbuf_printf(out, "a struct of %zu bytes", element.size);
    else if (element.is_boolean)
        strbuf_puts(out, "bool");
    else
        type_print_name(out, element.number, element.width);
}

static size_t size_of(enum number number)
{
    return number_info(number)->size;
}

/* Kernels often handle the narrow reals as their bits, but hardly ever these. */
static bool is_full_real(enum number number)
{
    return number >= NUMBER_FLOAT;
}

static bool is_bytes(struct element element)
{
    return !number_is_real(element.number) && size_of(element.number) == 1 && !element.is_boolean;
}

static bool may_share_bits(enum number a, enum number b)
{
    return !is_full_real(a) && !is_full_real(b) && !(number_is_real(a) && number_is_real(b));
}

bool element_takes_number(struct element element, const struct lane *lane)
{
    enum number given = lane->number, declared = element.number;
    if (given == declared || is_bytes(element))
        return true;
    bool may_be_packed = !lane->is_boolean && (size_of(given) == 1 || number_is_real(given));
    return may_share_bits(given, declared) &&
           (size_of(given) == size_of(declared) ||
            (may_be_packed && !number_is_real(declared) && size_of(given) < size_of(declared)));
}

/* As a uint holds a short2, or a half2. */
static bool holds_same_bits(struct element element, const struct type *type)
{
    return !type->is_struct && element.size == type->size && !type->lanes[0].is_boolean &&
           may_share_bits(element.number, type->lanes[0].number);
}

bool element_takes_buffer(struct element element, const struct type *type)
{
    bool is_padded = element.width && element.size != element.width * size_of(element.number);
    if (!element.size || (element.width && is_bytes(element) && !is_padded))
        return true;
    bool divides = element.size % type->size == 0 || type->size % element.size == 0;
    /* Another size is most likely a complex number of the other precision. */
    if (!element.width && (type->is_struct || type_is_complex(type)))
        return element.size == type->size;
    if (!element.width)
        return divides && element.size % size_of(type->lanes[0].number) == 0;
    size_t used = 0;
    for (size_t k = 0; k < type->lane_count; k++) {
        if (!element_takes_number(element, &type->lanes[k]) && !holds_same_bits(element, type))
            return false;
        used += size_of(type->lanes[k].number);
    }
    /* Padding on one side only would shift every later number. */
    return is_padded || used != type->size ? element.size == type->size : divides;
}
