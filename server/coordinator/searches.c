#include "server/coordinator/searches.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

cz_status cz_searches_take(struct cz_world_state *world, cz_call call, cz_message *request, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_UNSUPPORTED, "this version cannot search a world");
}
cz_status cz_searches_start(cz_context *context, struct cz_world_state *world, cz_error *error)
{
    return CZ_OK;
}
bool cz_searches_write(const struct cz_world_state *world, cz_message *note)
{
    return true;
}
cz_status cz_searches_finish(cz_context *context, struct cz_world_state *world, cz_error *error)
{
    return CZ_OK;
}
void cz_searches_abandon(cz_context *context, cz_searches *searches, const cz_error *reason)
{
}
void cz_searches_free(cz_searches *searches)
{
}
