/* Converts the records of a .npy file to a buffer's type and order. */
#include <stdlib.h>
#include <string.h>

#include "base/data/npy.h"

/* `index` counts in C order. */
static const unsigned char *record_at(const struct npy *npy, size_t index)
{
    if (!npy->is_fortran)
        return npy->bytes + index * npy->record_size;
    size_t place = 0;
    for (size_t axis = npy->rank; axis-- > 0; index /= npy->extents[axis])
        place = place * npy->extents[axis] + index % npy->extents[axis];
    return npy->bytes + place * npy->record_size;
}

/* Whether `coarse` only joins neighbouring extents of `fine`. The last of each takes the rest. */
static bool joins_extents(const size_t *coarse, size_t coarse_rank, const size_t *fine,
                          size_t fine_rank)
{
    size_t wanted = 1, reached = 1, taken = 0;
    for (size_t k = 0; k + 1 < coarse_rank; k++) {
        for (wanted *= coarse[k]; reached < wanted && taken < fine_rank;)
            reached *= fine[taken++];
        if (reached != wanted)
            return false;
    }
    return true;
}

static void print_shape(struct strbuf *out, const size_t *extents, size_t rank)
{
    for (size_t k = 0; k < rank; k++)
        strbuf_printf(out, "%s%zu", k ? ", " : "[", extents[k]);
    strbuf_putc(out, ']');
}

static size_t without_trailing_ones(const size_t *extents, size_t rank)
{
    while (rank && extents[rank - 1] == 1)
        rank--;
    return rank;
}

/* Joining or splitting extents keeps each row together. Any other shape mixes the rows up. */
static bool check_shape(const struct npy *npy, const struct array *array, struct error *error)
{
    size_t file_rank = without_trailing_ones(npy->extents, npy->rank);
    size_t own_rank = without_trailing_ones(array->extents, array->rank);
    if (joins_extents(npy->extents, file_rank, array->extents, own_rank) ||
        joins_extents(array->extents, own_rank, npy->extents, file_rank))
        return true;
    struct strbuf text = {0};
    print_shape(&text, npy->extents, npy->rank);
    strbuf_puts(&text, ", but the buffer's size is ");
    print_shape(&text, array->extents, array->rank);
    error_format(error, ERROR_INPUT, "its shape is %s; transpose it, or write the size as %zu",
                 strbuf_text(&text), array->elements);
    strbuf_release(&text);
    return false;
}

static bool copy_records(const struct npy *npy, struct array *array, size_t items,
                         struct error *error)
{
    size_t size = npy->count * npy->record_size;
    if (!array_check_size(array, items, size, error) ||
        (size == array->size && !check_shape(npy, array, error)))
        return false;
    if (!npy->is_fortran)
        memcpy(array->bytes, npy->bytes, size);
    for (size_t k = 0; npy->is_fortran && k < npy->count; k++)
        memcpy(array->bytes + k * npy->record_size, record_at(npy, k), npy->record_size);
    return true;
}

static bool refuse_missing(const struct npy *npy, const char *field, struct error *error)
{
    struct strbuf names = {0};
    for (size_t k = 0; k < npy->lane_count; k++)
        if (!k || npy->lanes[k].field != npy->lanes[k - 1].field)
            strbuf_printf(&names, "%s%s", k ? ", " : "", npy->lanes[k].field);
    error_format(error, ERROR_INPUT, "it has no field '%s'; its fields are %.300s", field,
                 strbuf_text(&names));
    strbuf_release(&names);
    return false;
}

/* Stands for the imaginary part of a real in the file. */
static const struct npy_lane ZERO = {.size = 0};

/* Sets `sources` for the `wanted` lanes of one field, from the `found` ones of the file's. */
static bool match_field(const struct npy_lane *own, size_t found, const struct lane *lane,
                        size_t wanted, struct npy_lane *sources, struct error *error)
{
    /* A vector of three may have a fourth number as padding, as PyOpenCL's do. */
    bool is_padded =
        (lane->shape ? lane->shape->item_lanes : wanted) == 3 && 3 * found == 4 * wanted;
    bool is_real = lane->part == PART_REAL && own->part == PART_WHOLE && 2 * found == wanted;
    if (found != wanted && !is_padded && !is_real)
        return error_set(error, ERROR_INPUT,
                         "its field '%s' holds %zu numbers, but the struct's holds %zu",
                         lane->field, found, wanted);
    for (size_t k = 0; k < wanted; k++) {
        struct npy_lane *source = &sources[k];
        *source = is_real ? (k % 2 ? ZERO : own[k / 2]) : own[is_padded ? k + k / 3 : k];
        source->is_raw |= !npy_code(lane->number) && !number_info(source->number)->is_signed &&
                          source->size == number_info(lane->number)->size;
    }
    return true;
}

/* Sets `sources` to the file's lane for each of the struct's. */
static bool match_fields(const struct npy *npy, const struct type *type, struct npy_lane *sources,
                         struct error *error)
{
    for (size_t first = 0, end; first < type->lane_count; first = end) {
        const struct lane *lane = &type->lanes[first];
        const struct npy_lane *own = npy->lanes, *stop = own + npy->lane_count;
        size_t found = 0;
        end = type_field_end(type, first);
        while (own < stop && strcmp(own->field, lane->field) != 0)
            own++;
        while (own + found < stop && own[found].field == own->field)
            found++;
        if (!found)
            return refuse_missing(npy, lane->field, error);
        if (!match_field(own, found, lane, end - first, sources + first, error))
            return false;
    }
    return true;
}

/* Without a struct to name them, fields can only be the components of a vector. */
static bool take_in_order(const struct npy *npy, const struct type *type, struct npy_lane *sources,
                          size_t *count, struct error *error)
{
    bool is_padded = type->lane_count == 3 && npy->lane_count == 4 && !type->is_struct;
    *count = npy->lane_count - is_padded;
    memcpy(sources, npy->lanes, *count * sizeof *sources);
    for (size_t k = 1; k < *count; k++)
        if (sources[k].number != sources[0].number)
            return error_set(error, ERROR_INPUT,
                             "its fields '%s' and '%s' differ in type, so the buffer's type must "
                             "be a struct, not %s",
                             sources[0].field, sources[k].field, type->name);
    return true;
}

static bool convert_number(const struct npy_lane *source, const unsigned char *record,
                           enum number number, void *to, struct error *error)
{
    const struct number_info *info = number_info(number);
    if (!source->size)
        return number_store(number, value_int(0), to, error);
    if (source->is_raw && source->size != info->size)
        return error_set(error, ERROR_INPUT, "%zu bytes of no known type cannot become %s",
                         source->size, info->name);
    unsigned char bytes[8];
    for (size_t k = 0; k < source->size; k++)
        bytes[k] = record[source->offset + (source->is_big_endian ? source->size - 1 - k : k)];
    if (!source->is_raw && source->number != number)
        return number_store(number, number_load(source->number, bytes), to, error);
    memcpy(to, bytes, info->size);
    return true;
}

/* Each record gives the next `source_count` numbers of the array. */
static bool convert_records(const struct npy *npy, const struct npy_lane *sources,
                            size_t source_count, struct array *array, size_t items,
                            struct error *error)
{
    const struct type *type = array->type;
    size_t given = npy->count * source_count, numbers = array->elements * type->lane_count;
    if (given != numbers && given != items * (type->lane_count / type_items_per_element(type)))
        return error_set(error, ERROR_INPUT, "it holds %zu numbers, but the buffer has %zu", given,
                         numbers);
    if (given == numbers && !check_shape(npy, array, error))
        return false;
    bool is_dense = !type->is_struct && type->size == type->lane_count * sources->size &&
                    sources[source_count - 1].size;
    if (is_dense && !sources->field && sources->number == type->lanes[0].number &&
        !sources->is_big_endian)
        return copy_records(npy, array, items, error);
    for (size_t k = 0; k < given; k++) {
        const struct npy_lane *source = &sources[k % source_count];
        const struct lane *lane = &type->lanes[k % type->lane_count];
        size_t record = k / source_count;
        if (convert_number(source, record_at(npy, record), lane->number,
                           array->bytes + k / type->lane_count * type->size + lane->offset, error))
            continue;
        return source->field
                   ? error_prefix(error, "field '%s' of record %zu: ", source->field, record)
                   : error_prefix(error, "number %zu: ", k);
    }
    return true;
}

/* Reals for a complex buffer are its real parts, unless there are two for each number. */
static bool gives_real_parts(const struct npy *npy, const struct array *array, size_t items)
{
    bool has_pairs = npy->count == 2 * array->elements ||
                     (npy->count == 2 * items && npy->rank > 1 && npy->extents[npy->rank - 1] == 2);
    return type_is_complex(array->type) && npy->lane_count == 1 && !has_pairs;
}

bool npy_fill(const struct npy *npy, struct array *array, size_t items, struct error *error)
{
    const struct type *type = array->type;
    bool has_fields = npy->lanes[0].field;
    bool is_bytes = type->size == 1 && !type->is_struct && npy->count * npy->record_size == items;
    if (has_fields ? is_bytes : npy->lanes[0].is_raw)
        return copy_records(npy, array, items, error);
    struct npy_lane *sources = xcalloc(npy->lane_count + type->lane_count, sizeof *sources);
    size_t count = type->lane_count;
    bool ok = (has_fields && type->is_struct ? match_fields(npy, type, sources, error)
                                             : take_in_order(npy, type, sources, &count, error));
    if (ok && gives_real_parts(npy, array, items))
        sources[count++] = ZERO;
    ok = ok && convert_records(npy, sources, count, array, items, error);
    free(sources);
    return ok;
}
