/* Reading the names of a world's layers. A public cz_layers is the reply. */
#include "client/lib/world.h"
#include "proto/limits.h"

cz_status cz_layers_read(cz_world *world, cz_layers **layers, cz_error *error)
{
    CZ_TRY(cz_need_argument(layers, "the place for the layers", error));
    *layers = NULL;
    cz_message *reply = NULL;
    CZ_TRY(cz_world_call(world, (cz_call_def){.kind = CZ_REQUEST(READ_LAYERS), .expected = CZ_REPLY(NAMES)},
                         &reply, error));
    *layers = (cz_layers *)reply;
    return CZ_OK;
}

const char *cz_layers_name(const cz_layers *layers, size_t index)
{
    const cz_pb_names *names = ((const cz_message *)layers)->reply->names;
    return index < names->n_names && index < CZ_MAX_LAYERS ? names->names[index] : NULL;
}

void cz_layers_free(cz_layers *layers)
{
    cz_message_release((cz_message *)layers);
}
