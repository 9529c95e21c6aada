#include "server/worker/queries/search.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

cz_status cz_search_answer(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_UNSUPPORTED, "this version cannot search a world");
}
void cz_search_index_free(struct cz_search_index *index)
{
}
