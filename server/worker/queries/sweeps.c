#include "server/worker/queries/sweeps.h"

#include <string.h>

#include "proto/sweeps.h"
#include "server/collision/swept/primitives.h"

enum {
    ROWS_A_TURN = 16
};

static void answer(const cz_pb_sweeps *table, size_t row, cz_pb_impacts *impacts)
{
    cz_sweep_kind kind = (cz_sweep_kind)table->kinds[row];
    cz_vec3 start[4];
    cz_vec3 end[4];
    memcpy(start, table->starts + CZ_SWEEP_VALUES * row, sizeof start);
    memcpy(end, table->ends + CZ_SWEEP_VALUES * row, sizeof end);
    cz_strike strike = {.converged = true};
    cz_vec3 places[2] = {0};
    bool hit =
        cz_primitives_hit(kind, start, end, table->n_thicknesses ? table->thicknesses[row] : 0, &strike);
    if (hit) {
        cz_strike_places(kind, start, end, &strike, places);
    }
    CZ_PUT(impacts, flags,
           (hit ? CZ_IMPACT_FLAG_HIT : 0) | (strike.converged ? 0 : CZ_IMPACT_FLAG_NOT_CONVERGED));
    CZ_PUT(impacts, times, strike.time);
    CZ_PUT_ALL(impacts, weights, strike.weights, 4);
    CZ_PUT_ALL(impacts, points, places, 6);
    CZ_PUT_ALL(impacts, normals, &strike.normal, 3);
}

bool cz_sweeps_work(cz_message **answers, const cz_pb_note *sweeps)
{
    size_t rows = sweeps->sweep->n_kinds;
    if (!*answers && (!(*answers = cz_batch_note_create(sweeps->batch, CZ_NOTE(IMPACTS))) ||
                      !((*answers)->note->impacts = cz_impacts_create(*answers, rows)))) {
        cz_message_release(*answers);
        *answers = NULL;
        return true;
    }
    cz_pb_impacts *impacts = (*answers)->note->impacts;
    for (int i = 0; i < ROWS_A_TURN && impacts->n_flags < rows; i++) {
        answer(sweeps->sweep, impacts->n_flags, impacts);
    }
    return impacts->n_flags == rows;
}
