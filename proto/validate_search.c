/* Searches of a world, and their answers. */
#include "proto/validate.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

cz_status cz_validate_search(const cz_pb_search *search, cz_error *error)
{
    return CZ_OK;
}
cz_status cz_validate_inquiry(const cz_pb_inquiry *inquiry, cz_error *error)
{
    return CZ_OK;
}
cz_status cz_validate_found(const cz_pb_found *found, cz_error *error)
{
    return CZ_OK;
}
cz_status cz_validate_hits(const cz_pb_hits *hits, cz_error *error)
{
    return CZ_OK;
}
