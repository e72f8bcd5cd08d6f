/*
 * How to ask what a shader takes, which its binary does not tell as a package does. A program whose
 * only entry is INTERFACE_ENTRY compiles to this JSON in place of a binary:
 *
 *   arguments  the bindings in order, with null for one that is skipped; then the references
 *              to buffers among the push constants; then the other push constants
 *     kind       an enum parameter_kind
 *     name       what the source calls it
 *     element    as element_to_code() gives it
 *     is_single  true for a block that holds no array, and so one element
 *     members    of a struct or of such a block: objects with a name and an element
 *     dimensions, is_normalized, is_read_only   of an image, whose element is a pixel
 *   constants  the specialization constants that are integers or booleans
 *     id, name, value, is_boolean
 *     axis       the extent of the block that it gives, or -1
 *   block      three extents, with each constant at its default
 */
#pragma once

#define INTERFACE_ENTRY "ktune_interface"
