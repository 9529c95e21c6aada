/* What a worker keeps of a deformed body, whether it holds it or not. */
#ifndef CZ_WORKER_FORM_H
#define CZ_WORKER_FORM_H

#include "server/base/array.h"
#include "server/collision/mesh/deformed.h"

typedef struct cz_form {
    cz_geometry *geometry;
    cz_id shape;       /* that it was made from */
    uint64_t revision; /* the share's, when its vertices were last set */
    /* The holder's, by rank: the first tick on which a peer may lack the present vertices. Empty if all do.
     */
    cz_words lacking_from;
    struct cz_thin *thin;     /* the holder's, of a cable or a cloth; or NULL */
    struct cz_inmate *inmate; /* likewise, of a mobile */
} cz_form;

void cz_thin_free(struct cz_thin *thin);
void cz_inmate_free(struct cz_inmate *inmate);

static inline void cz_form_free(cz_form *form)
{
    if (form) {
        cz_geometry_free(form->geometry);
        cz_array_free(&form->lacking_from);
        cz_thin_free(form->thin);
        cz_inmate_free(form->inmate);
        cz_free(form);
    }
}

#endif
